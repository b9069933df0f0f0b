#include "fuzz/campaign/folder.h"

#include "fuzz/core/case_text.h"
#include "fuzz/core/user_error.h"
#include "fuzz/os/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sha1.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace regproof::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormatLine = "regproof campaign 1";
constexpr std::array kSubfolders{"/corpus", "/findings", "/runs"};
constexpr const char* kAttachments = "/attachments";

/// Sorted, without hidden files or what is still being written, and empty for a folder that does
/// not exist.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  if (fs::is_directory(folder)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (!is_unfinished_file(entry.path().native()) &&
          !entry.path().filename().native().starts_with('.')) {
        paths.push_back(entry.path());
      }
    }
  }
  std::ranges::sort(paths);
  return paths;
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    throw UserError(path, "cannot make the folder: " + error.message());
  }
}

void remove_unfinished_files(const fs::path& folder) {
  for (const fs::path& path : std::vector<fs::path>(fs::recursive_directory_iterator(folder), {})) {
    if (is_unfinished_file(path.native())) {
      fs::remove_all(path);
    }
  }
}

/// Nothing for a torn entry, or one that a running campaign has just replaced with a smaller one.
std::optional<std::string> read_corpus_entry(const fs::path& path) {
  if (!fs::is_regular_file(path)) {
    return std::nullopt;
  }
  try {
    std::string bytes = read_file(path);
    const std::string name = path.filename();
    return is_sha1(name) && name != sha1(bytes) ? std::nullopt : std::optional(std::move(bytes));
  } catch (const UserError&) {
    if (fs::exists(path)) {
      throw;
    }
    return std::nullopt;
  }
}

/// Readable, safe on any file system, and the same on every machine.
std::string safe_name(const std::string& text) {
  constexpr size_t kLongest = 60;
  std::string name = text.substr(0, kLongest);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}-{}", name, sha1(text).substr(0, 8));
}

/// The case of that name in the folder of a finding, whatever its format; empty if there is none.
std::string case_file(const std::string& folder, std::string_view stem) {
  for (const fs::path& path : entries_of(folder)) {
    if (path.stem() == stem && !path.native().ends_with('~')) {
      return path;
    }
  }
  return {};
}

} // namespace

CampaignFolder::CampaignFolder(std::string path, Access access) : path_(std::move(path)) {
  while (path_.size() > 1 && path_.ends_with('/')) {
    path_.pop_back();
  }
  if (access == Access::write) {
    claim();
  } else {
    check_format();
  }
}

void CampaignFolder::check_format() const {
  const std::string file = path_ + "/format";
  if (!fs::exists(file)) {
    throw UserError(path_, "not the folder of a campaign");
  }
  const std::string text = read_file(file);
  if (text.substr(0, text.find_last_not_of(" \t\r\n") + 1) != kFormatLine) {
    throw UserError(file, {1, 1},
                    fmt::format("this version of regproof reads only '{}'", kFormatLine));
  }
}

void CampaignFolder::claim() {
  make_folder(path_);
  if (!fs::exists(path_ + "/format")) {
    if (std::ranges::any_of(kSubfolders,
                            [this](const char* name) { return fs::exists(path_ + name); })) {
      throw UserError(path_, "not the folder of a campaign, and it has a corpus, findings or runs "
                             "of its own: give another folder");
    }
    write_file(path_ + "/format", fmt::format("{}\n", kFormatLine));
  }
  check_format();

  lock_ = Descriptor(open((path_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock_) {
    throw UserError(path_, fmt::format("cannot write: {}", std::strerror(errno)));
  }
  // A campaign that has just been killed may take a moment to let go.
  for (unsigned tries = 0; flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
    if (++tries > 50) {
      throw UserError(path_,
                      "in use by another regproof: give each a folder, and merge them later");
    }
    usleep(20'000);
  }
  for (const char* name : kSubfolders) {
    make_folder(path_ + name);
    remove_unfinished_files(path_ + name);
  }
  remove_torn_corpus_entries();
}

std::vector<std::string> CampaignFolder::corpus_harnesses() const {
  std::vector<std::string> names;
  for (const fs::path& folder : entries_of(path_ + "/corpus")) {
    if (fs::is_directory(folder)) {
      names.push_back(folder.filename());
    }
  }
  return names;
}

std::string CampaignFolder::corpus_folder(const std::string& harness) const {
  return path_ + "/corpus/" + harness;
}

size_t CampaignFolder::import_corpus(const std::string& harness, const std::string& folder) {
  make_folder(corpus_folder(harness));
  size_t added = 0;
  for (const fs::path& source : entries_of(folder)) {
    if (const std::optional<std::string> file = read_corpus_entry(source)) {
      const std::string_view input = split_tag(*file).input;
      const std::string target = corpus_folder(harness) + '/' + sha1(input);
      if (!fs::exists(target)) {
        write_file(target, input, Durability::none);
        ++added;
      }
    }
  }
  return added;
}

void CampaignFolder::remove_from_corpus(const std::string& harness, std::string_view input) {
  std::error_code ignored;
  fs::remove(corpus_folder(harness) + '/' + sha1(input), ignored);
}

void CampaignFolder::remove_torn_corpus_entries() {
  for (const std::string& harness : corpus_harnesses()) {
    for (const fs::path& path : entries_of(corpus_folder(harness))) {
      if (fs::is_regular_file(path) && !read_corpus_entry(path)) {
        fs::remove(path);
      }
    }
  }
}

std::vector<RunRecord> CampaignFolder::runs() {
  std::vector<RunRecord> records;
  for (const fs::path& path : entries_of(path_ + "/runs")) {
    try {
      records.push_back(read_run_record(path));
    } catch (const UserError& error) {
      warnings_.emplace_back(error.what());
    }
  }
  return records;
}

void CampaignFolder::save_run(const RunRecord& run) {
  write_file(
      fmt::format("{}/runs/{}.json", path_, is_plain_name(run.id) ? run.id : safe_name(run.id)),
      to_json_text(run));
}

std::vector<FindingRecord> CampaignFolder::findings() {
  std::vector<FindingRecord> records;
  for (const fs::path& folder : entries_of(path_ + "/findings")) {
    try {
      const std::string file = folder / "finding.json";
      FindingRecord record = read_finding_record(file, read_file(file));
      if (original_file(record.failure.signature).empty() ||
          !fs::equivalent(folder, finding_folder(record.failure.signature))) {
        throw UserError(folder, "renamed, or its input is missing");
      }
      records.push_back(std::move(record));
    } catch (const UserError& error) {
      warnings_.emplace_back(error.what());
    }
  }
  std::ranges::sort(records, {},
                    [](const FindingRecord& record) { return record.failure.signature; });
  return records;
}

SavedFinding CampaignFolder::load_finding(FindingRecord record) const {
  const auto read_case = [](const std::string& path) {
    return std::string(split_tag(read_file(path)).input);
  };
  const std::string original = original_file(record.failure.signature);
  const std::string smallest = smallest_file(record.failure.signature);
  Attachments attachments;
  for (const fs::path& path : entries_of(finding_folder(record.failure.signature) + kAttachments)) {
    if (fs::is_regular_file(path)) {
      attachments[path.filename()] = read_file(path);
    }
  }
  return {std::move(record), read_case(original),
          smallest == original ? std::nullopt : std::optional(read_case(smallest)),
          extension_of(original), std::move(attachments)};
}

std::string CampaignFolder::finding_folder(const std::string& signature) const {
  return path_ + "/findings/" + safe_name(signature);
}

std::string CampaignFolder::original_file(const std::string& signature) const {
  return case_file(finding_folder(signature), "original");
}

std::string CampaignFolder::smallest_file(const std::string& signature) const {
  const std::string reduced = case_file(finding_folder(signature), "reduced");
  return reduced.empty() ? original_file(signature) : reduced;
}

/// At each step, the folder of a finding holds a case with its signature.
void CampaignFolder::save_finding(const SavedFinding& finding) {
  const std::string folder = finding_folder(finding.record.failure.signature);
  const std::string draft = fs::exists(folder) ? folder : unfinished_name(folder);
  make_folder(draft);
  const auto replace = [&](std::string_view stem, const std::optional<std::string>& text) {
    const std::string before = case_file(draft, stem);
    const std::string path = fmt::format("{}/{}{}", draft, stem, finding.extension);
    if (text) {
      write_file(path, with_tag(finding.record.harness, *text, finding.extension));
    }
    if (!before.empty() && (!text || before != path)) {
      fs::remove(before);
    }
  };
  replace("original", finding.original);
  replace("reduced", finding.reduced);
  fs::remove_all(draft + kAttachments);
  for (const auto& [name, text] : finding.attachments) {
    make_folder(draft + kAttachments);
    write_file(fmt::format("{}{}/{}", draft, kAttachments, name), text);
  }
  write_file(draft + "/finding.json", to_json_text(finding.record));
  fs::rename(draft, folder);
}

std::string sha1(std::string_view bytes) {
  std::array<char, SHA1_DIGEST_STRING_LENGTH> digits{};
  return SHA1Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digits.data());
}

std::vector<ListedFinding> list_findings(CampaignFolder& folder,
                                         const std::vector<RunRecord>& runs) {
  std::map<std::string, uint64_t> hits = total_hits(runs);
  std::vector<ListedFinding> listed;
  for (const FindingRecord& record : folder.findings()) {
    const std::string& signature = record.failure.signature;
    listed.push_back({.record = record,
                      .hits = hits[signature],
                      .open = record.state != FindingState::fixed,
                      .file = folder.smallest_file(signature)});
  }
  std::ranges::sort(listed, is_listed_before);
  return listed;
}

bool is_listed_before(const ListedFinding& a, const ListedFinding& b) {
  const auto key = [](const ListedFinding& finding) {
    const Failure& failure = finding.record.failure;
    return std::tuple(!finding.open, failure.rule != "wrong-code",
                      std::string_view(failure.signature));
  };
  return key(a) < key(b);
}

std::map<std::string, uint64_t> total_hits(const std::vector<RunRecord>& runs) {
  std::map<std::string, uint64_t> totals;
  for (const RunRecord& run : runs) {
    for (const auto& [signature, hits] : run.hits) {
      totals[signature] += hits;
    }
  }
  return totals;
}

} // namespace regproof::fuzz
