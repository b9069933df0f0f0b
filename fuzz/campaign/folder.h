#pragma once

#include "fuzz/campaign/records.h"
#include "fuzz/os/descriptor.h"

#include <optional>

namespace regproof::fuzz {

/// A finding with its cases.
struct SavedFinding {
  FindingRecord record;
  std::string original;
  std::optional<std::string> reduced;
  std::string extension = ".rp"; ///< Of its format.
  Attachments attachments;       ///< Of the smallest.

  [[nodiscard]] const std::string& smallest() const { return reduced ? *reduced : original; }
};

/// The files of a campaign, laid out as `docs/fuzzing.md` says. Each change is one rename, so the
/// folder is whole at every moment. Failures throw `UserError` or `std::system_error`.
class CampaignFolder {
public:
  enum class Access : uint8_t {
    read,  ///< It may be in use.
    write, ///< Creates it if need be, locks it, and clears what a killed writer has left.
  };
  CampaignFolder(std::string path, Access access);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// What could not be read, and has been passed over.
  std::vector<std::string> take_warnings() { return std::exchange(warnings_, {}); }

  [[nodiscard]] std::vector<std::string> corpus_harnesses() const;
  [[nodiscard]] std::string corpus_folder(const std::string& harness) const;
  /// Adds the whole inputs in `folder`, and counts those that are new.
  size_t import_corpus(const std::string& harness, const std::string& folder);
  void remove_from_corpus(const std::string& harness, std::string_view input);
  /// libFuzzer writes entries in place, so a kill or a full disk may cut one short.
  void remove_torn_corpus_entries();

  std::vector<RunRecord> runs();
  void save_run(const RunRecord& run);

  /// Sorted by signature.
  std::vector<FindingRecord> findings();
  [[nodiscard]] SavedFinding load_finding(FindingRecord record) const;
  /// The input as it was found, and the smallest known, as files that replay.
  [[nodiscard]] std::string original_file(const std::string& signature) const;
  [[nodiscard]] std::string smallest_file(const std::string& signature) const;
  /// Adds a finding, or replaces the one with its signature.
  void save_finding(const SavedFinding& finding);

private:
  void check_format() const;
  void claim();
  [[nodiscard]] std::string finding_folder(const std::string& signature) const;

  std::string path_;
  Descriptor lock_;
  std::vector<std::string> warnings_;
};

struct ListedFinding {
  FindingRecord record;
  uint64_t hits = 0; ///< Over all runs.
  bool open = true;  ///< Otherwise fixed.
  std::string file;  ///< The smallest input; empty if it could not be saved.
  std::string unsaved_text;
  std::string replay_options; ///< What `replay` needs besides the file.
};

std::vector<ListedFinding> list_findings(CampaignFolder& folder,
                                         const std::vector<RunRecord>& runs);

/// Open ones first, and of those wrong code.
bool is_listed_before(const ListedFinding& a, const ListedFinding& b);

/// The name that libFuzzer gives to a corpus entry with these bytes.
std::string sha1(std::string_view bytes);

/// By signature.
std::map<std::string, uint64_t> total_hits(const std::vector<RunRecord>& runs);

} // namespace regproof::fuzz
