#include "fuzz/subjects/mesa/tree.h"

#include "fuzz/core/user_error.h"
#include "fuzz/os/channel.h"
#include "fuzz/os/child.h"
#include "fuzz/os/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>

#include <filesystem>

namespace regproof::fuzz::mesa {
namespace {

namespace fs = std::filesystem;

/// Ninja puts this before each step.
constexpr std::string_view kStepMark = "regproof-step ";

fs::path cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') {
    return fs::absolute(cache) / "regproof";
  }
  if (home == nullptr) {
    throw UserError("there is no place to build Mesa's ACO in: set HOME or XDG_CACHE_HOME");
  }
  return fs::path(home) / ".cache" / "regproof";
}

/// One build of one tree, by one copy of regproof.
class TreeBuilder {
public:
  explicit TreeBuilder(const std::string& tree) : name_(tree) {
    for (const char* file : {"VERSION", "src/amd/compiler/aco_ir.h"}) {
      if (std::error_code ignored; !fs::exists(fs::path(tree) / file, ignored)) {
        throw UserError(tree, fmt::format("not a source tree of Mesa: it has no {}", file));
      }
    }
    tree_ = fs::canonical(tree);
    const std::string text = read_text(tree_ / "VERSION");
    version_ = text.substr(0, text.find_first_of(" \t\r\n"));
    adapter_ = fs::weakly_canonical(program_folder() + "/sources/fuzz/subjects/mesa/adapter");
    folder_ = cache_folder() /
              fmt::format("mesa-{:016x}",
                          std::hash<std::string>()(tree_.string() + '\n' + adapter_.string()));
  }

  MesaBuild build() {
    std::error_code error;
    fs::create_directories(folder_, error);
    const Descriptor lock(open((folder_ / "lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
    if (!lock) {
      throw UserError(folder_,
                      "cannot build here: " + (error ? error.message() : std::strerror(errno)));
    }
    flock(lock.get(), LOCK_EX); // Another regproof may be building the same tree.
    // CMake takes a path apart at a semicolon, and the shell reads a few more signs, so both get a
    // link.
    fs::remove(folder_ / "mesa");
    fs::create_directory_symlink(tree_, folder_ / "mesa");
    if (!fs::exists(folder_ / "build.ninja")) {
      fs::remove(folder_ / "CMakeCache.txt");
      run({"cmake", "-S", adapter_, "-B", folder_, "-G", "Ninja",
           std::string("-DCMAKE_CXX_COMPILER=") + REGPROOF_CLANG,
           "-DMESA=" + (folder_ / "mesa").string()});
    }
    run({"cmake", "--build", folder_, "--parallel", std::to_string(usable_cores())});
    return {version_, folder_ / "libaco.so"};
  }

private:
  void run(const std::vector<std::string>& command) {
    auto [output, far_end] = make_pipe(Direction::from_child);
    Child child(
        {-1, far_end.get(), far_end.get()},
        [&] {
          setenv("NINJA_STATUS", fmt::format("{}%f/%t ", kStepMark).c_str(), 1);
          return execute(command);
        },
        Child::Kind::outside);
    far_end = Descriptor();
    std::string unread;
    std::string messages;
    for (pollfd ready{output.get(), POLLIN}; output && !interrupted();) {
      poll(&ready, 1, 100);
      unread += read_available(output);
      for (size_t end = 0; (end = unread.find('\n')) != std::string::npos;
           unread.erase(0, end + 1)) {
        take_line(std::string_view(unread).substr(0, end), messages);
      }
    }
    if (child.wait(Seconds(60)) != 0) {
      throw UserError(
          name_,
          fmt::format(
              "the ACO of this Mesa, {}, does not build; it needs cmake, ninja, " REGPROOF_CLANG
              ", and python3 with mako and yaml\n{}{}",
              version_, messages, unread));
    }
  }

  void take_line(std::string_view line, std::string& messages) {
    if (!line.starts_with(kStepMark)) {
      // The command that failed is a screenful of options, and no help.
      const bool is_noise = line.starts_with("-- ") || line.starts_with("ninja: ") ||
                            line.find(" -isystem ") != std::string_view::npos;
      messages += is_noise ? "" : std::string(line) + '\n';
      return;
    }
    if (!std::exchange(has_begun_, true)) {
      fmt::print(stderr, "Building the ACO of Mesa {} in {}\n", version_, folder_.string());
    }
    line.remove_prefix(kStepMark.size());
    const std::string_view file = line.substr(line.find_last_of("/ ") + 1);
    fmt::print(stderr, "  [{}] {}\n", line.substr(0, line.find(' ')),
               file.substr(0, file.rfind(".o")));
  }

  std::string name_;
  fs::path tree_;
  std::string version_;
  fs::path adapter_;
  fs::path folder_;
  bool has_begun_ = false;
};

} // namespace

MesaBuild build_tree(const std::string& tree) {
  return TreeBuilder(tree).build();
}

} // namespace regproof::fuzz::mesa
