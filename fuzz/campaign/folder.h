#pragma once

#include "fuzz/campaign/records.h"
#include "fuzz/io/descriptor.h"

#include <optional>

namespace regproof::fuzz {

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
  [[nodiscard]] FindingRecord finding(const std::string& signature) const;
  /// The input as it was found, and the smallest known, as files that replay.
  [[nodiscard]] std::string original_file(const std::string& signature) const;
  [[nodiscard]] std::string smallest_file(const std::string& signature) const;
  /// Adds a finding, or replaces the one with its signature.
  void save_finding(const FindingRecord& record, std::string_view original,
                    std::optional<std::string_view> reduced = {});
  void update_finding(const FindingRecord& record, std::optional<std::string_view> reduced = {});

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
};

std::vector<ListedFinding> list_findings(CampaignFolder& folder);

/// By signature.
std::map<std::string, uint64_t> total_hits(const std::vector<RunRecord>& runs);

} // namespace regproof::fuzz
