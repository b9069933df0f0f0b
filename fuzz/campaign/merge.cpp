#include "fuzz/campaign/merge.h"

#include "fuzz/harness/input_text.h"
#include "fuzz/io/files.h"

namespace regproof::fuzz {
namespace {

void merge_findings(CampaignFolder& into, CampaignFolder& from, MergeCounts& added) {
  std::map<std::string, FindingState> known;
  for (const FindingRecord& record : into.findings()) {
    known.emplace(record.failure.signature, record.state);
  }
  for (const FindingRecord& record : from.findings()) {
    const std::string& signature = record.failure.signature;
    const std::string smallest_path = from.smallest_file(signature);
    const std::string smallest = read_file(smallest_path);
    const auto rival = known.find(signature);
    if (rival == known.end()) {
      ++added.findings;
    } else if (record.state < rival->second ||
               (record.state == rival->second &&
                smallest.size() >= read_file(into.smallest_file(signature)).size())) {
      continue;
    }
    const std::string original = read_file(from.original_file(signature));
    into.save_finding(record, split_tag(original).input,
                      smallest_path == from.original_file(signature)
                          ? std::nullopt
                          : std::optional(split_tag(smallest).input));
  }
}

void merge_runs(CampaignFolder& into, CampaignFolder& from, MergeCounts& added) {
  std::map<std::string, double> known;
  for (const RunRecord& run : into.runs()) {
    known.emplace(run.id, run.seconds);
  }
  for (const RunRecord& run : from.runs()) {
    const auto earlier = known.find(run.id);
    if (earlier == known.end() || earlier->second < run.seconds) {
      into.save_run(run);
      added.runs += earlier == known.end() ? 1U : 0U;
    }
  }
}

} // namespace

void merge_campaign(CampaignFolder& into, CampaignFolder& from, MergeCounts& added) {
  merge_findings(into, from, added);
  merge_runs(into, from, added);
  for (const std::string& harness : from.corpus_harnesses()) {
    added.corpus += into.import_corpus(harness, from.corpus_folder(harness));
  }
}

} // namespace regproof::fuzz
