#include "verifier/aco/dump.h"

#include "alloc/ir/structure.h"
#include "verifier/aco/allocation.h"
#include "verifier/aco/import.h"
#include "verifier/aco/line_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace regproof::verifier::aco {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Both of a shader's programs are read through this, so that they share their temporaries.
class ShaderReader {
public:
  ShaderReader(const ShaderText& text, Shader& shader)
      : text_(text), shader_(shader), temporaries_(text.text.size()) {}

  Listing read_input(ir::Target target, Purpose purpose) {
    Listing listing = read(kInputHeading, "before");
    shader_.input = import_input(listing, temporaries_, target, purpose, shader_.warnings);
    return listing;
  }

  Listing read(std::string_view heading, std::string_view when) {
    auto listing = read_listing(text_, heading, temporaries_, shader_.warnings);
    if (!listing) {
      throw ir::InputError({text_.first_line, 1},
                           fmt::format("this shader has no '{}', the program {} allocation: is the "
                                       "dump truncated?",
                                       heading, when));
    }
    return std::move(*listing);
  }

  [[noreturn]] void refuse(std::optional<uint32_t> instruction, const std::string& cause) const {
    throw ir::InputError(instruction ? shader_.input.position(*instruction)
                                     : ir::SourcePosition{text_.first_line, 1},
                         cause);
  }

  [[nodiscard]] const Temporaries& temporaries() const { return temporaries_; }

private:
  ShaderText text_;
  Shader& shader_;
  Temporaries temporaries_;
};

[[noreturn]] void refuse_without_liveinfo(uint32_t line) {
  throw ir::InputError({line, 1}, fmt::format("the dump lacks '{}', the program before allocation; "
                                              "ACO prints it with liveinfo, as in {}",
                                              kInputHeading, kCaptureSettings));
}

void judge(const Listings& listings, const Temporaries& temporaries, Checker& checker,
           CheckedShader& shader) {
  using Clock = std::chrono::steady_clock;
  const ir::Usage usage = usage_of(listings.after, temporaries);
  Clock::time_point start = Clock::now();
  Pairing pairing = pair_lines(listings);
  if (pairing.mismatch) {
    shader.findings.push_back(std::move(*pairing.mismatch));
    shader.check_time = Clock::now() - start;
    return;
  }
  LineRules rules(listings, pairing.origins, temporaries);
  shader.check_time = Clock::now() - start;

  // The rest of the reading, which had to wait for the pairing.
  shader.output =
      import_allocation(listings, temporaries, pairing.origins, rules.encodings, shader.warnings);
  shader.output.header.usage = usage;

  start = Clock::now();
  shader.findings = checker.check_output(shader.input, shader.output);
  for (Finding& finding : shader.findings) {
    for (const std::optional<uint32_t>& line : {finding.destroyer, finding.output_instruction}) {
      if (line) {
        finding.message += "\n  " + quote(listings.after.lines[*line]);
      }
    }
  }
  std::ranges::move(rules.findings, std::back_inserter(shader.findings));
  shader.check_time += Clock::now() - start;
}

} // namespace

bool is_dump(std::string_view text) {
  // A comment in a `.rp` file may well quote a dump.
  ir::Lines lines(text);
  ir::Cursor line;
  while (lines.next(line) && line.at_end()) {
  }
  if (line.accept_keyword("regproof") && ir::is_digit(line.peek())) {
    return false;
  }
  return contains(text, "ACO shader stage:") || contains(text, kInputHeading) ||
         contains(text, kOutputHeading) || contains(text, "/* logical preds:");
}

std::optional<ir::Target> target_from_file_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  std::optional<ir::Target> target;
  // The first part is the shader's own name, whatever it says.
  for (size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.')) {
    path.remove_prefix(dot + 1);
    const size_t end = path.find('.');
    const std::string_view part = path.substr(0, end);
    // `gfx10.3` has a dot of its own.
    auto generation = ir::find_generation(
        path.substr(0, end == std::string_view::npos ? end : path.find('.', end + 1)));
    generation = generation ? generation : ir::find_generation(part);
    if (generation) {
      target = ir::Target{*generation};
    } else if (target && (ir::is_keyword(part, "w32") || ir::is_keyword(part, "wave32"))) {
      target->wave_size = 32;
    }
  }
  return target;
}

std::vector<ShaderText> find_shaders(std::string_view text) {
  ir::require_plain_text(text);
  std::vector<ShaderText> shaders;
  bool awaits_output = false;
  ir::Lines lines(text);
  ir::Cursor line;
  for (const char* start = lines.rest().data(); lines.next(line); start = lines.rest().data()) {
    // Instructions, which are most lines, are indented.
    if (*start == '\t' && line.peek() != 'A') {
      continue;
    }
    if (contains(line.rest(), kInputHeading)) {
      const std::string_view rest(start, text.data() + text.size());
      if (!shaders.empty()) {
        shaders.back().text.remove_suffix(rest.size());
      }
      shaders.push_back({rest, lines.number()});
      awaits_output = true;
    } else if (contains(line.rest(), kOutputHeading) && !std::exchange(awaits_output, false)) {
      refuse_without_liveinfo(lines.number());
    }
  }
  if (shaders.empty()) {
    refuse_without_liveinfo(1);
  }
  return shaders;
}

Shader read_shader(const ShaderText& text, ir::Target target) {
  Shader shader;
  ShaderReader reader(text, shader);
  reader.read_input(target, Purpose::allocate);
  if (const auto fault = ir::check_structure(shader.input)) {
    reader.refuse(fault->instruction, fault->message);
  }
  return shader;
}

CheckedShader check_shader(const ShaderText& text, ir::Target target, Checker& checker) {
  CheckedShader shader;
  ShaderReader reader(text, shader);
  const Listing before = reader.read_input(target, Purpose::judge);
  if (const Findings faults = checker.check_input(shader.input); !faults.empty()) {
    reader.refuse(faults[0].input_instruction, faults[0].message);
  }
  const Listing after = reader.read(kOutputHeading, "after");
  judge({before, after, shader.input}, reader.temporaries(), checker, shader);
  return shader;
}

std::vector<ir::StableId> other_copies(const ir::Program& input) {
  std::vector<ir::StableId> ids;
  for (const ir::Instruction& instruction : input.instructions) {
    if (instruction.opcode == ir::Opcode::copy &&
        find_opcode(input.name(instruction)).kind == Kind::named_copy) {
      ids.push_back(instruction.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

} // namespace regproof::verifier::aco
