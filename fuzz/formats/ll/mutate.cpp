#include "fuzz/formats/ll/cases.h"
#include "fuzz/formats/ll/run_line.h"

#include <algorithm>

namespace regproof::fuzz::ll {
namespace {

/// Beyond this, a function only shrinks.
constexpr size_t kLongestGrown = 90;

class Mutator {
public:
  Mutator(Module& module, FeatureDice& dice)
      : module_(module), function_(module.functions.front()), dice_(dice) {}

  void edit() {
    const unsigned roll = function_.instruction_count() > kLongestGrown ? 99 : dice_.below(100);
    if (roll < 45) {
      insert_code();
    } else if (roll < 60) {
      prolong_value();
    } else if (roll < 80) {
      change_operand();
    } else {
      erase();
    }
  }

private:
  /// Behind the phis, and at the latest before the terminator.
  Place random_place() {
    const size_t block = dice_.below(function_.blocks.size());
    const Block& chosen = function_.blocks[block];
    return {block, dice_.between(static_cast<unsigned>(phi_count(chosen)),
                                 static_cast<unsigned>(chosen.lines.size() - 1))};
  }

  /// A value from a loop differs between the lanes that have left it on different trips.
  std::vector<Value> scope_at(Place place) const {
    const Graph graph(function_);
    std::vector<Value> scope;
    for (NamedValue& named : graph.values_at(place)) {
      if (!named.name.starts_with("%w")) {
        Value& value =
            scope.emplace_back(value_named(std::move(named.name), std::move(named.type)));
        value.is_uniform =
            value.is_uniform && (named.block == place.block || !graph.is_in_loop(named.block));
      }
    }
    return scope;
  }

  [[nodiscard]] unsigned next_number() const {
    unsigned most = 3;
    const auto note = [&most](std::string_view name) {
      most = std::max(
          most,
          static_cast<unsigned>(std::strtoul(
              std::string(name.substr(std::min(name.find_first_of("0123456789"), name.size())))
                  .c_str(),
              nullptr, 10)));
    };
    for (const Block& block : function_.blocks) {
      note(block.label);
      std::ranges::for_each(block.lines, note, result_of);
    }
    return most + 1;
  }

  void write_at(Place place, const std::function<void(CodeWriter&)>& write) {
    Block head = function_.blocks[place.block];
    const std::vector<std::string> tail(head.lines.begin() + static_cast<ptrdiff_t>(place.line),
                                        head.lines.end());
    head.lines.resize(place.line);
    CodeWriter writer(setting_of(module_), dice_, head, scope_at(place), next_number());
    write(writer);
    std::vector<Block> blocks = std::move(writer).take_blocks();
    blocks.back().lines.insert(blocks.back().lines.end(), tail.begin(), tail.end());
    // Only the phis that were there name the old end of the block.
    function_.blocks[place.block].lines = std::move(blocks[0].lines);
    rename_predecessor(function_, head.label, blocks.back().label);
    function_.blocks.insert(function_.blocks.begin() + static_cast<ptrdiff_t>(place.block) + 1,
                            blocks.begin() + 1, blocks.end());
  }

  void insert_code() {
    write_at(random_place(),
             [this](CodeWriter& writer) { writer.add_code(dice_.mostly_low(1, 14)); });
    if (dice_.percent(60)) {
      prolong_value();
    }
  }

  void prolong_value() {
    write_at(random_place(), [this](CodeWriter& writer) {
      if (!writer.scope().empty()) {
        writer.add_readers({dice_.pick(writer.scope())});
      }
    });
  }

  void change_operand() {
    const Place place = random_place();
    std::string& line = function_.blocks[place.block].lines[place.line];
    const std::vector<std::string_view> names = names_in(line);
    if (names.empty() || line.starts_with("br ")) {
      return;
    }
    std::vector<Value> scope = scope_at(place);
    const std::string name(dice_.pick(names));
    const auto old = std::ranges::find(scope, name, &Value::name);
    if (old == scope.end()) {
      return;
    }
    const Value wanted = value_named(name, old->type);
    std::erase_if(scope, [&wanted](const Value& other) { return !can_stand_for(other, wanted); });
    if (!scope.empty()) {
      replace_name(line, name, dice_.pick(scope).name);
    }
  }

  void erase() {
    for (unsigned count = dice_.mostly_low(1, 6); count != 0; --count) {
      const Place place = random_place();
      const Block& block = function_.blocks[place.block];
      const std::string& line = block.lines[place.line];
      // A null pointer must not be called, and a loop keeps the condition that lets it end.
      if (place.line + 1 < block.lines.size() && type_of_result(line) != "ptr" &&
          (result_of(line).empty() || !decides_a_loop(block, place.line))) {
        erase_line(function_, place);
      }
    }
  }

  static bool decides_a_loop(const Block& block, size_t line) {
    return block.lines[line].find("icmp ne") != std::string::npos ||
           block.lines[line + 1].find("icmp ne") != std::string::npos;
  }

  Module& module_;
  Function& function_;
  FeatureDice& dice_;
};

} // namespace

bool is_generated(const Module& module) {
  const Function& function = module.functions.front();
  const auto has_our_name = [](const std::string& line) {
    const std::string_view name = result_of(line);
    return name.empty() || (std::string_view("svw").find(name[1]) != std::string_view::npos &&
                            name.find_first_not_of("p0123456789", 2) == std::string_view::npos);
  };
  return is_self_contained(module) && function.name() == "@f" &&
         function.blocks[0].label == "%entry" &&
         llvm::find_option(module.options, "-enable-misched") != nullptr &&
         std::ranges::all_of(function.blocks, [&](const Block& block) {
           return std::ranges::all_of(block.lines, has_our_name);
         });
}

void mutate_generated(Module& module, FeatureDice& dice, const Machine& machine) {
  Function& function = module.functions.front();
  module.others = {declaration_of_callee(setting_of(module).is_graphics)};
  // A cap only grows, since the instructions and the clobbers were made to fit it.
  if (const std::optional<unsigned> cap = cap_of(function, kVgprCap);
      cap && !machine.vgpr_limit && dice.percent(10)) {
    set_cap(function, kVgprCap, *cap + 1);
  }
  Mutator mutator(module, dice);
  for (unsigned count = dice.mostly_low(1, 5); count != 0; --count) {
    mutator.edit();
  }
}

void vary_kernel(Module& module, FeatureDice& dice, const Machine& machine) {
  keep_function(module, dice.below(module.functions.size()));
  const bool keeps_processor = !machine.generation && !machine.wave_size && dice.percent(50) &&
                               llvm::find_option(module.options, "-mcpu") != nullptr;
  const bool has_triple = llvm::find_option(module.options, "-mtriple") != nullptr ||
                          std::ranges::any_of(module.others, [](const std::string& line) {
                            return line.starts_with("target triple");
                          });
  for (const char* name :
       {"-global-isel", "-global-isel-abort", "-O", keeps_processor ? "-O" : "-mattr"}) {
    llvm::remove_option(module.options, name);
  }
  for (std::string& option : random_options(dice, machine, false)) {
    const std::string_view name = llvm::option_name(option);
    if (name == "-mtriple" ? !has_triple
                           : !keeps_processor || (name != "-mcpu" && name != "-mattr")) {
      llvm::set_option(module.options, std::move(option));
    }
  }
  // What a group of attributes says would outrank the options and the caps.
  for (std::string& line : module.others) {
    for (const std::string_view key : {std::string_view("target-cpu"),
                                       std::string_view("target-features"), kVgprCap, kSgprCap}) {
      const size_t at = line.find(std::string(key) + "\"=\"");
      if (at != std::string::npos && line.starts_with("attributes ") &&
          !(keeps_processor && key.starts_with("target"))) {
        line.replace(at - 1, line.find('"', at + key.size() + 3) + 2 - at, "nounwind");
      }
    }
  }
  for (Function& function : module.functions) {
    choose_caps(function, dice, machine, 16);
  }
}

} // namespace regproof::fuzz::ll
