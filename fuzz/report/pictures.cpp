#include "fuzz/report/pictures.h"

#include "alloc/lower/copy_lowering.h"
#include "fuzz/harness/built_in.h"
#include "fuzz/harness/input_text.h"
#include "fuzz/io/files.h"
#include "fuzz/outside/answer.h"
#include "fuzz/report/drawing.h"
#include "fuzz/report/lowered_copy.h"

#include <sys/mman.h>

#include <system_error>

namespace regproof::fuzz {
namespace {

using namespace std::chrono_literals;

/// What all drawings of one subject share.
struct Canvas {
  uint32_t most_rows;
  std::string id;

  [[nodiscard]] Markup draw(std::string_view heading, const ir::Program& program,
                            const ir::Program* input = nullptr, const Fault& fault = {}) const {
    return Markup().add("<h4>{}</h4>{}", heading,
                        draw_program({program, input, fault, most_rows, id}));
  }
};

Fault fault_of(const verifier::Findings& findings) {
  if (findings.empty()) {
    return {};
  }
  return {findings.front().output_instruction, findings.front().at, findings.front().message};
}

/// For a result that does not hold.
Markup draw_failure(const Canvas& canvas, const ir::Program& input, const PipelineResult& result) {
  std::optional<ir::Program> output;
  if (!result.stage.empty()) {
    alloc::Allocator().allocate(input, [&](std::string_view stage, const ir::Program& program) {
      if (stage == result.stage) {
        output = program;
      }
    });
  }
  if (!output) {
    return canvas.draw("The input", input, nullptr,
                       {.instruction = result.findings.empty()
                                           ? result.outcome.instruction
                                           : result.findings.front().input_instruction});
  }
  return canvas.draw(fmt::format("The output of the stage '{}'", result.stage), *output, &input,
                     fault_of(result.findings));
}

Markup draw_pair(const Canvas& canvas, const ir::Program& input, const ir::Program& output) {
  return canvas.draw("The allocator's output", output, &input,
                     fault_of(verifier::Checker().check(input, output)));
}

Markup draw_as_saved(const Canvas& canvas, std::string_view reproducer) {
  const std::optional<ir::Program> program = try_parse_program(split_programs(reproducer).back());
  return program ? canvas.draw("The reproducer", *program) : Markup();
}

Markup draw_without_fault(const Canvas& canvas, std::string_view reproducer) {
  return Markup().add("<p class='note'>The allocator in this regproof does not show the finding on "
                      "this input.</p>{}",
                      draw_as_saved(canvas, reproducer));
}

Markup draw_by_allocating(const Canvas& canvas, const FindingRecord& record,
                          std::string_view reproducer) {
  if (const auto input = try_parse_program(split_programs(reproducer).back())) {
    const PipelineResult result = Pipeline(true).run(*input);
    if (result.failure && result.failure->signature == record.failure.signature) {
      return draw_failure(canvas, *input, result);
    }
  }
  return draw_without_fault(canvas, reproducer);
}

Markup draw_by_lowering(const Canvas& canvas, const FindingRecord& record,
                        std::string_view reproducer) {
  const std::optional<CopyCase> subject = parse_copy_case(reproducer);
  std::vector<ir::MachineInstruction> sequence;
  if (!subject || !alloc::CopyLowering().lower(subject->copy,
                                               alloc::Repertoire::of(subject->target), sequence)) {
    return draw_as_saved(canvas, reproducer);
  }
  const verifier::Findings findings =
      verifier::Checker().check_copy(subject->target, subject->copy, sequence);
  if (findings.empty() || findings.front().signature != record.failure.signature) {
    return draw_without_fault(canvas, reproducer);
  }
  Fault fault = fault_of(findings);
  fault.instruction = 1 + fault.instruction.value_or(sequence.size());
  return canvas.draw("The lowered copy", as_program(*subject, sequence), nullptr, fault);
}

Markup draw_kept_output(const Canvas& canvas, const FindingRecord& record,
                        std::string_view reproducer) {
  const std::optional<ir::Program> input = try_parse_program(reproducer);
  const std::optional<ir::Program> output =
      try_parse_program(split_message(record.failure.message).output);
  return input && output ? draw_pair(canvas, *input, *output) : draw_as_saved(canvas, reproducer);
}

using DrawOutput = Markup(const Canvas&, const FindingRecord&, std::string_view reproducer);

/// Nothing where there is no output to be had.
DrawOutput* way_to_draw_output(const FindingRecord& record) {
  const std::string& rule = record.failure.rule;
  if (rule == "crash" || rule == "timeout" || rule == "out-of-memory") {
    return nullptr;
  }
  if (record.harness == kPipelineHarness.name) {
    return draw_by_allocating;
  }
  if (record.harness == kCopyHarness.name) {
    return draw_by_lowering;
  }
  return record.harness == kOutsideHarnessName ? draw_kept_output : nullptr;
}

} // namespace

std::string make_allocation_page(std::string_view title, const ir::Program& input,
                                 const PipelineResult& result, const ir::Program& output) {
  const Canvas canvas{kMostRowsOfProgram, "p"};
  Markup body;
  body.add("<main class='wide'><header><h1>{}</h1>", title);
  if (result.status == PipelineResult::Status::holds) {
    const ir::Usage usage = output.header.usage.value();
    body.add("<span class='badge good'>verified</span></header>{}",
             canvas.draw(fmt::format("{} VGPRs, {} SGPRs and {} slots", usage.registers.vgprs,
                                     usage.registers.sgprs, usage.slots),
                         output, &input));
  } else {
    body.add("<span class='badge bad'>{}</span></header><pre>{}</pre>{}",
             result.failure ? result.failure->signature : "does not fit",
             result.failure ? result.failure->message : result.outcome.message,
             draw_failure(canvas, input, result));
  }
  return make_page(title, body.add("</main>"));
}

Markup draw_finding(const FindingRecord& record, std::string_view reproducer, const std::string& id,
                    const InputLimits& limits) {
  const Canvas canvas{kMostRowsOfFinding, id};
  Markup note;
  if (DrawOutput* draw = way_to_draw_output(record)) {
    if (auto drawn = draw_in_isolation([&] { return draw(canvas, record, reproducer); }, limits)) {
      return *std::move(drawn);
    }
    note.add("<p class='note'>There is no output to draw: making it crashed, or took too much time "
             "or memory.</p>");
  }
  return note.add("{}",
                  draw_in_isolation([&] { return draw_as_saved(canvas, reproducer); }, limits)
                      .value_or(Markup().add("<p class='note'>The reproducer is not drawn: reading "
                                             "it crashed, or took too much time or memory.</p>")));
}

std::optional<Markup> draw_in_isolation(const std::function<Markup()>& draw,
                                        const InputLimits& limits) {
  const Descriptor file(memfd_create("regproof-drawing", MFD_CLOEXEC));
  if (!file) {
    throw std::system_error(errno, std::generic_category(), "cannot draw");
  }
  Child child({-1, file.get(), -1},
              [&] { return write_all(STDOUT_FILENO, draw().text()) ? 0 : 1; });
  const Clock::time_point start = Clock::now();
  while (!child.wait(5ms)) {
    if (Clock::now() - start > limits.timeout || child.resident_bytes() >> 20 > limits.memory_mib) {
      return std::nullopt;
    }
  }
  if (child.status() != 0) {
    return std::nullopt;
  }
  return Markup::trusted(read_file(fmt::format("/proc/self/fd/{}", file.get())));
}

} // namespace regproof::fuzz
