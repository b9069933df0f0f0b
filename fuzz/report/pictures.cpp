#include "fuzz/report/pictures.h"

#include "fuzz/core/case_text.h"
#include "fuzz/os/watchdog.h"
#include "verifier/check/check.h"

namespace regproof::fuzz {
namespace {

Markup draw_under(std::string_view heading, const DrawingRequest& request) {
  return Markup().add("<h4>{}</h4>{}", heading, draw_program(request));
}

Markup draw_saved(const FindingRecord& record, std::string_view reproducer, const std::string& id) {
  const Evidence& evidence = record.evidence;
  if (const std::optional<ir::Program> program = try_parse_program(evidence.program)) {
    const std::optional<ir::Program> input = try_parse_program(evidence.input);
    return draw_under(evidence.heading,
                      {*program,
                       input ? &*input : nullptr,
                       {evidence.instruction, evidence.at, record.failure.message},
                       kMostRowsOfFinding,
                       id});
  }
  const std::optional<ir::Program> input = try_parse_program(split_programs(reproducer).back());
  if (!input) {
    return {};
  }
  const auto output = try_parse_program(split_message(record.failure.message).output);
  if (!output) {
    return draw_under("The reproducer", {*input, nullptr, {}, kMostRowsOfFinding, id});
  }
  // The message has the output, but not the place of its fault.
  Fault fault;
  if (const verifier::Findings findings = verifier::Checker().check(*input, *output);
      !findings.empty()) {
    fault = {findings[0].output_instruction, findings[0].at, findings[0].message};
  }
  return draw_under("The allocator's output", {*output, &*input, fault, kMostRowsOfFinding, id});
}

} // namespace

std::string make_program_page(const ProgramPage& page) {
  Markup body;
  body.add("<main class='wide'><header><h1>{}</h1><span class='badge {}'>{}</span></header>",
           page.title, page.message.empty() ? "good" : "bad", page.badge);
  if (!page.message.empty()) {
    body.add("<pre>{}</pre>", page.message);
  }
  return make_page(
      page.title,
      body.add("{}</main>", draw_under(page.heading, {page.program, page.input, page.fault,
                                                      kMostRowsOfProgram, "p"})));
}

Markup describe_and_draw(std::string_view file, const Failure& failure, const Evidence& evidence,
                         const std::string& id) {
  return Markup().add("<section><h2>{}: {}</h2><pre>{}</pre>{}</section>", file, failure.signature,
                      failure.message,
                      draw_saved({.failure = failure, .evidence = evidence}, "", id));
}

std::string make_check_page(std::string_view summary, bool all_holds, const Markup& findings) {
  return make_page("regproof check",
                   Markup().add("<main class='wide'><header><h1>regproof check</h1><span "
                                "class='badge {}'>{}</span></header><pre>{}</pre>{}</main>",
                                all_holds ? "good" : "bad", all_holds ? "all holds" : "no pass",
                                summary, findings));
}

Markup draw_finding(const FindingRecord& record, std::string_view reproducer, const std::string& id,
                    const InputLimits& limits) {
  const std::optional<std::string> drawn =
      run_isolated([&] { return draw_saved(record, reproducer, id).text(); }, limits);
  return drawn ? Markup::trusted(*drawn)
               : Markup().add("<p class='note'>The reproducer is not drawn: reading "
                              "it crashed, or took too much time or memory.</p>");
}

} // namespace regproof::fuzz
