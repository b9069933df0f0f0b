#include "fuzz/formats/ll/run_line.h"

#include <algorithm>
#include <array>

namespace regproof::fuzz::llvm {
namespace {

constexpr auto kTakeValue = std::to_array<std::string_view>(
    {"-mtriple", "-march", "-mcpu", "-mattr", "-run-pass", "-start-before", "-start-after",
     "-stop-before", "-stop-after", "-o", "-x", "-filetype"});
constexpr auto kShapeTheCompile = std::to_array<std::string_view>({"-O",
                                                                   "-global-isel",
                                                                   "-new-reg-bank-select",
                                                                   "-verify-",
                                                                   "-amdgpu-",
                                                                   "-enable-",
                                                                   "-disable-",
                                                                   "-misched",
                                                                   "-stress-",
                                                                   "-sgpr-regalloc",
                                                                   "-vgpr-regalloc",
                                                                   "-wwm-regalloc",
                                                                   "-greedy-",
                                                                   "-split-spill-mode",
                                                                   "-join-",
                                                                   "-early-live-intervals",
                                                                   "-denormal-fp-math",
                                                                   "-fp-contract",
                                                                   "-frame-pointer",
                                                                   "-relocation-model",
                                                                   "-code-model",
                                                                   "-amdhsa-code-object-version"});
constexpr auto kOnlyOutput = std::to_array<std::string_view>(
    {"-o", "-x", "-filetype", "-simplify-mir", "-show-mc-encoding", "-asm-verbose"});

/// As the shell would split it, up to the end of the first command.
Words split_command(std::string_view line) {
  Words words(1);
  char quote = 0;
  for (const char c : line) {
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && (c == '|' || c == ';' || c == '&')) {
      break;
    } else if (quote == 0 && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

/// The commands of all RUN lines. One that ends in a backslash goes on in the next.
Words run_commands(std::string_view text) {
  Words commands;
  bool goes_on = false;
  for (size_t at = 0; (at = text.find("RUN:")) != std::string_view::npos;) {
    text.remove_prefix(at + std::string_view("RUN:").size());
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    commands.resize(commands.size() + (goes_on ? 0 : 1));
    goes_on = line.ends_with('\\');
    commands.back() += line.substr(0, line.size() - (goes_on ? 1 : 0));
  }
  return commands;
}

bool is_safe(std::string_view option) {
  const std::string_view name = option_name(option);
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  return std::ranges::count(kTakeValue, name) != 0 ||
         (std::ranges::any_of(kShapeTheCompile,
                              [name](std::string_view start) { return name.starts_with(start); }) &&
          std::ranges::none_of(std::array{"print", "dump", "file", "log", "new-pm"}, has) &&
          option.find('/') == std::string_view::npos);
}

} // namespace

RunLine read_run_line(std::string_view text) {
  Words chosen;
  for (const std::string& command : run_commands(text)) {
    const Words words =
        split_command(command.substr(std::min(command.find("llc"), command.size())));
    const bool is_for_us = command.find("amdgcn") != std::string::npos;
    if (!words.empty() && (chosen.empty() || is_for_us)) {
      chosen = words;
      if (is_for_us) {
        break;
      }
    }
  }
  RunLine line;
  for (std::string& word : normalised(chosen)) {
    if (word.size() > 1 && word[0] == '-' &&
        std::ranges::count(kOnlyOutput, option_name(word)) == 0) {
      (is_safe(word) ? line.options : line.left_out).push_back(std::move(word));
    }
  }
  return line;
}

Words normalised(std::span<const std::string> words) {
  Words options;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string& option = options.emplace_back(words[i], words[i].starts_with("--") ? 1 : 0);
    if (std::ranges::count(kTakeValue, option) != 0 && i + 1 < words.size()) {
      option += '=' + words[++i];
    }
  }
  return options;
}

std::string_view option_name(std::string_view option) {
  return option.substr(0, option.starts_with("-O") ? 2 : option.find('='));
}

const std::string* find_option(const Words& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, option_name);
  return found == options.end() ? nullptr : &*found;
}

std::string_view option_value(const Words& options, std::string_view name) {
  const std::string* option = find_option(options, name);
  return option == nullptr
             ? ""
             : std::string_view(*option).substr(std::min(option->size(), name.size() + 1));
}

void remove_option(Words& options, std::string_view name) {
  std::erase_if(options, [name](const std::string& option) { return option_name(option) == name; });
}

void set_option(Words& options, std::string option) {
  remove_option(options, option_name(option));
  options.push_back(std::move(option));
}

} // namespace regproof::fuzz::llvm
