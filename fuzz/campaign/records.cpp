#include "fuzz/campaign/records.h"

#include "fuzz/io/files.h"
#include "fuzz/io/user_error.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace regproof::fuzz {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reach, total, programs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, edges, features, corpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CoverageSample, seconds, coverage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HarnessRecord, executions, worker_seconds, coverage, history)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, id, started, seed, jobs, seconds, programs,
                                   instructions, harnesses, reach, hits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, rule, signature, message)

namespace {

constexpr auto kStateNames = std::to_array<std::string_view>(
    {"fixed", "does-not-replay", "unreduced", "partly-reduced", "reduced"});

std::string print_record(const json& object) {
  return object.dump(1, ' ', false, json::error_handler_t::replace) + '\n';
}

template <class Convert> auto read_record(const std::string& path, Convert convert) {
  try {
    return convert(json::parse(read_file(path)));
  } catch (const json::exception& error) {
    throw UserError(path, std::string("not a record of a campaign: ") + error.what());
  }
}

} // namespace

std::string_view name_of(FindingState state) {
  return kStateNames.at(static_cast<size_t>(state));
}

std::string to_json_text(const RunRecord& run) {
  return print_record(run);
}

std::string to_json_text(const FindingRecord& finding) {
  json object = finding.failure;
  object["harness"] = finding.harness;
  object["found"] = finding.found;
  object["state"] = name_of(finding.state);
  return print_record(object);
}

RunRecord read_run_record(const std::string& path) {
  return read_record(path, [](const json& object) { return object.get<RunRecord>(); });
}

FindingRecord read_finding_record(const std::string& path) {
  return read_record(path, [&path](const json& object) {
    const auto* state = std::ranges::find(kStateNames, object.at("state").get<std::string>());
    if (state == kStateNames.end()) {
      throw UserError(path, "the state of the finding is unknown");
    }
    return FindingRecord{.failure = object.get<Failure>(),
                         .harness = object.at("harness").get<std::string>(),
                         .found = object.at("found").get<int64_t>(),
                         .state = static_cast<FindingState>(state - kStateNames.begin())};
  });
}

} // namespace regproof::fuzz
