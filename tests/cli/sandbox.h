#pragma once

#include "fuzz/os/child.h"
#include "fuzz/os/files.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

namespace regproof::test {

struct Ran {
  int status = -1;
  std::string out;
  std::string err;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Runs the real regproof, as a user would, in a folder that goes with the test.
class Sandbox : public testing::Test {
protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }
  [[nodiscard]] std::string read(const std::string& name) const {
    return fuzz::read_file(path(name));
  }
  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    fuzz::write_file(path(name), text, fuzz::Durability::none);
  }

  /// `command` is a line for the shell. Its output goes to the files `LOG.out` and `LOG.err`.
  [[nodiscard]] std::unique_ptr<fuzz::Child> start(const std::string& command,
                                                   const std::string& log) const {
    write(log + ".out", "");
    write(log + ".err", "");
    const std::string script = fmt::format(
        "cd \"$1\"; PATH=\"$2:$PATH\"; export XDG_CACHE_HOME=\"$3\"; exec >{0}.out 2>{0}.err; {1}",
        log, command);
    return std::make_unique<fuzz::Child>(std::vector{-1, -1, -1}, [&] {
      return fuzz::execute(
          {"/bin/sh", "-c", script, "sh", folder_, REGPROOF_BINARY_DIR, REGPROOF_TEST_CACHE});
    });
  }

  [[nodiscard]] Ran finish(fuzz::Child& child, const std::string& log) const {
    const std::optional<int> status = child.wait(kPatience);
    return {status && WIFEXITED(*status) ? WEXITSTATUS(*status) : -1, read(log + ".out"),
            read(log + ".err")};
  }

  Ran run(const std::string& command) { return finish(*start(command, "last"), "last"); }

  /// Tests wait for events, never for a fixed time, so a slow machine does not fail them.
  template <class Condition> static bool eventually(Condition condition) {
    const auto deadline = fuzz::Clock::now() + kPatience;
    while (!condition()) {
      if (fuzz::Clock::now() > deadline) {
        return false;
      }
      usleep(10'000);
    }
    return true;
  }

private:
  static constexpr fuzz::Seconds kPatience{120};
  std::string folder_ = std::filesystem::temp_directory_path() / "regproof-test-XXXXXX";
};

} // namespace regproof::test
