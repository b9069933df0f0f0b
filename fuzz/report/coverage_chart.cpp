#include "fuzz/report/coverage_chart.h"

#include <algorithm>
#include <cmath>

namespace regproof::fuzz {
namespace {

constexpr double kPlotLeft = 56;
constexpr double kPlotTop = 12;
constexpr double kPlotWidth = 440;
constexpr double kPlotHeight = 150;
constexpr double kPlotBottom = kPlotTop + kPlotHeight;

/// The clock, with the pauses between runs cut out. Runs that went side by side share their time.
class FuzzingClock {
public:
  explicit FuzzingClock(const std::vector<RunRecord>& runs) {
    std::vector<std::pair<double, double>> spans;
    spans.reserve(runs.size());
    for (const RunRecord& run : runs) {
      spans.emplace_back(run.started, std::max(run.seconds, 0.0));
    }
    std::ranges::sort(spans);
    double busy_until = spans.empty() ? 0 : spans.front().first;
    double offset = busy_until;
    for (const auto& [start, seconds] : spans) {
      offset += std::max(start - busy_until, 0.0);
      offsets_[start] = offset;
      busy_until = std::max(busy_until, start + seconds);
    }
    length_ = std::max(busy_until - offset, 1.0);
  }

  [[nodiscard]] double length() const { return length_; }

  /// From 0 to 1, for a time that lies `seconds` after a moment at which a run was going.
  [[nodiscard]] double share_at(int64_t unix_time, double seconds = 0) const {
    const auto time = static_cast<double>(unix_time);
    const auto after = offsets_.upper_bound(time);
    return after == offsets_.begin()
               ? 0
               : std::clamp((time - std::prev(after)->second + seconds) / length_, 0.0, 1.0);
  }

private:
  std::map<double, double> offsets_; ///< By the start of a run: what to take off its Unix times.
  double length_ = 1;
};

/// The least of 1, 2, 5, 10, ... that reaches `least`.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) {
      return factor * power;
    }
  }
  return 10 * power;
}

double time_unit(double seconds) {
  return seconds >= 7200 ? 3600 : (seconds >= 120 ? 60 : 1);
}

Markup draw_axes(double step, unsigned steps, double seconds) {
  Markup axes;
  for (unsigned i = 0; i <= steps; ++i) {
    const double y = kPlotBottom - kPlotHeight * i / steps;
    axes.add("<path class='rule' d='M{0:g} {1:.1f}h{2:g}'/><text class='end' x='{3:g}' "
             "y='{1:.1f}' dy='4'>{4}</text>",
             kPlotLeft, y, kPlotWidth, kPlotLeft - 6,
             with_commas(static_cast<uint64_t>(std::min(i * step, 1e19))));
  }
  const double tick = time_unit(seconds) * round_step(seconds / time_unit(seconds) / 6);
  for (unsigned i = 0; i * tick <= seconds; ++i) {
    axes.add("<text class='mid' x='{:.1f}' y='{:g}'>{:g} {}</text>",
             kPlotLeft + kPlotWidth * i * tick / seconds, kPlotBottom + 18,
             i * tick / time_unit(seconds), seconds >= 7200 ? "h" : (seconds >= 120 ? "min" : "s"));
  }
  return axes;
}

using Samples = std::vector<std::pair<double, Coverage>>; ///< By share of the time.

Markup draw_chart(std::string_view title, const Samples& samples, uint64_t Coverage::* measure,
                  double seconds, const Markup& ticks) {
  uint64_t most = 0;
  for (const auto& [share, coverage] : samples) {
    most = std::max(most, coverage.*measure);
  }
  if (most == 0) {
    return {};
  }
  const double step = round_step(static_cast<double>(most) / 5);
  const auto steps = static_cast<unsigned>(std::ceil(static_cast<double>(most) / step));
  // One point for each pixel, however many runs there are.
  std::map<long, uint64_t> best;
  uint64_t so_far = 0;
  for (const auto& [share, coverage] : samples) {
    so_far = std::max(so_far, coverage.*measure);
    best[std::lround(kPlotLeft + share * kPlotWidth)] = so_far;
  }
  Markup line;
  line.add("M{} {:g}", best.begin()->first, kPlotBottom);
  for (const auto& [x, count] : best) {
    line.add("L{} {:.1f}", x,
             kPlotBottom - kPlotHeight * static_cast<double>(count) / (step * steps));
  }
  return Markup().add("<figure class='chart'><figcaption><b>{0}</b> {1}</figcaption>"
                      "<svg viewBox='0 0 520 186'>{2}<path class='area' d='{3}V{4:g}z'/>"
                      "<path class='line' d='{3}'/>{5}</svg></figure>\n",
                      title, with_commas(most), draw_axes(step, steps, seconds), line, kPlotBottom,
                      ticks);
}

} // namespace

Markup draw_coverage(const std::vector<RunRecord>& runs,
                     const std::vector<ListedFinding>& findings) {
  const FuzzingClock clock(runs);
  std::map<std::string, Samples> histories;
  for (const RunRecord& run : runs) {
    for (const auto& [name, record] : run.harnesses) {
      for (const CoverageSample& sample : record.history) {
        histories[name].emplace_back(clock.share_at(run.started, sample.seconds), sample.coverage);
      }
    }
  }
  Markup charts;
  for (auto& [name, samples] : histories) {
    std::ranges::sort(samples, {}, [](const auto& sample) { return sample.first; });
    Markup ticks;
    for (const ListedFinding& finding : findings) {
      if (finding.record.harness == name) {
        ticks.add("<path class='tick' d='M{:.1f} {:g}l-4 -9h8z'><title>{}</title></path>",
                  kPlotLeft + kPlotWidth * clock.share_at(finding.record.found), kPlotBottom,
                  finding.record.failure.signature);
      }
    }
    charts.add("{}{}",
               draw_chart(name + " edges", samples, &Coverage::edges, clock.length(), ticks),
               draw_chart(name + " libFuzzer features", samples, &Coverage::features,
                          clock.length(), ticks));
  }
  return charts;
}

std::string print_duration(double seconds) {
  if (seconds < 120) {
    return fmt::format("{:.0f} s", seconds);
  }
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

} // namespace regproof::fuzz
