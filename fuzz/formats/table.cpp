#include "fuzz/formats/table.h"

#include "alloc/ir/text.h"
#include "fuzz/core/case_text.h"
#include "fuzz/formats/aco/generate.h"
#include "fuzz/formats/copy/copy_case.h"
#include "fuzz/formats/ll/features.h"
#include "fuzz/formats/ll/module.h"
#include "fuzz/formats/load.h"
#include "fuzz/formats/mir/case.h"
#include "fuzz/formats/rp/policy.h"

namespace regproof::fuzz {
namespace {

template <class Table> std::vector<std::string_view> names_in(const Table& features) {
  std::vector<std::string_view> names(features.size());
  std::ranges::transform(features, names.begin(), &Table::value_type::name);
  return names;
}

std::string import_rp(const std::string& path, std::string_view text, const Machine& machine) {
  const ir::Program program = parse_file(path, text, machine).program;
  std::string printed = ir::print_program(program);
  if (!parse_copy_case(printed)) {
    require_valid_input(path, program, verifier::Checker().check_input(program));
  }
  return printed;
}

/// A log may hold a dump.
bool is_log(const std::string& path) {
  return extension_of(path) == ".txt" || extension_of(path) == ".log";
}

bool may_hold_programs(const std::string& path) {
  const std::string extension = extension_of(path);
  return extension == ".rp" || extension == ".aco" || extension == ".mir" || is_log(path) ||
         is_libfuzzer_file(path);
}

void read_rp_seeds(const std::string& path, std::string_view text, const Machine& machine,
                   const SeedObserver& observer) {
  if (is_log(path) && !verifier::aco::is_dump(text)) {
    return;
  }
  verifier::Checker checker;
  for_each_program(path, text, machine, [&](const auto& load) {
    try {
      const ir::Program program = load();
      require_valid_input(path, program, checker.check_input(program));
      observer.take(ir::print_program(program));
    } catch (const UserError& error) {
      observer.skip(error);
    }
  });
}

/// The text stays as it is, since llc reads more of it than regproof does.
std::string import_mir(const std::string& path, std::string_view text, const Machine& machine) {
  reading(path, [&] { return llvm::read_cases(text, machine); });
  return std::string(text);
}

std::string import_ll(const std::string& path, std::string_view text, const Machine& /*machine*/) {
  if (!ll::parse_module(text)) {
    throw UserError(path, "no function of LLVM IR is here, laid out as LLVM prints one");
  }
  return std::string(text);
}

bool is_llvm_ir(const std::string& path) {
  return extension_of(path) == ".ll";
}

void read_ll_seeds(const std::string& path, std::string_view text, const Machine& machine,
                   const SeedObserver& observer) {
  observer.take(import_ll(path, text, machine));
}

std::string import_aco(const std::string& path, std::string_view text, const Machine& machine) {
  mesa::ShaderCase shader = reading(path, [&] { return mesa::parse_case(text); });
  if (machine.applied_to(shader.target).wave_size != shader.target.wave_size) {
    throw UserError(path, "a case keeps its wave size, on which its opcodes depend");
  }
  mesa::apply_machine(shader, machine);
  return mesa::print_case(shader);
}

} // namespace

const FormatRow& rp_format() {
  static const FormatRow row{"rp",
                             ".rp",
                             ".rp",
                             names_in(kFeatures),
                             make_rp_format,
                             import_rp,
                             {"dump, MIR or .rp file", may_hold_programs, read_rp_seeds}};
  return row;
}

const FormatRow& copy_format() {
  static const FormatRow row{"copy", "a copy", ".rp", {}, make_copy_format, import_rp};
  return row;
}

const FormatRow& mir_format() {
  static const FormatRow row{"mir",           "MIR",     ".mir", names_in(llvm::kFeatures),
                             make_mir_format, import_mir};
  return row;
}

const FormatRow& ll_format() {
  static const FormatRow row{"ll",
                             "LLVM IR",
                             ".ll",
                             names_in(ll::kFeatures),
                             make_ll_format,
                             import_ll,
                             {".ll file", is_llvm_ir, read_ll_seeds}};
  return row;
}

const FormatRow& aco_format() {
  static const FormatRow row{"aco",           "a case for ACO", ".aco", names_in(mesa::kTraits),
                             make_aco_format, import_aco};
  return row;
}

std::vector<const FormatRow*> generated_formats() {
  return {&rp_format(), &mir_format(), &ll_format(), &aco_format()};
}

bool is_case_file(const std::string& path) {
  const std::string extension = extension_of(path);
  return std::ranges::count(generated_formats(), extension, &FormatRow::extension) != 0 ||
         is_libfuzzer_file(path);
}

} // namespace regproof::fuzz
