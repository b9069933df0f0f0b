#pragma once

#include <string_view>

namespace regproof::fuzz {

constexpr std::string_view kStyleSheet = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2330; --quiet: #5d6778;
  --rule: #dde1e8; --well: #f2f4f7; --accent: #2563c9; --tint: #dbe7fb; --bad: #cf222e;
  --good: #1a7f45; --warn: #9a6200; --scalar: #f3d9a4; --vector: #bcd3f7;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151c; --card: #191f29; --ink: #e2e7ef; --quiet: #97a2b4; --rule: #2e3746;
    --well: #202733; --accent: #7aa9f7; --tint: #223553; --bad: #ff6b72; --good: #4cc580;
    --warn: #e5ac4a; --scalar: #6b5524; --vector: #2b4775; }
  .strip rect[class^=k] { fill-opacity: .8; }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 system-ui, sans-serif; }
main { max-width: 1400px; margin: auto; padding: 20px 24px 48px; }
main.wide { max-width: none; padding-bottom: 8px; }
header { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 14px; }
nav { margin-left: auto; display: flex; gap: 18px; }
a { color: var(--accent); text-decoration: none; }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere; }
h1 span, small { color: var(--quiet); font-weight: 400; }
h2 { margin: 26px 0 10px; font-size: 18px; }
h3 { margin: 18px 0 6px; font-size: 15px; }
h4 { margin: 14px 0 2px; font-size: 14px; }
small { margin-left: 6px; font-size: 13px; }
code, pre, .rows { font: 12px/1.5 var(--mono); }
pre { margin: 6px 0; padding: 10px 12px; max-height: 30em; overflow: auto; background: var(--well);
  border-radius: 6px; }
pre.command { user-select: all; white-space: pre-wrap; overflow-wrap: anywhere; }
figure { margin: 0; }
figcaption, .quiet { color: var(--quiet); font-size: 13px; }
figcaption b { color: var(--ink); font-weight: 600; }
.note { color: var(--warn); overflow-wrap: anywhere; }
.bad { --state: var(--bad); }
.good { --state: var(--good); }
.badge { padding: 2px 12px; border-radius: 99px; background: var(--state); color: var(--card);
  font-weight: 600; }
.tiles > div, .finding, .chart, .reach, table { background: var(--card); border-radius: 8px;
  border: 1px solid var(--rule); }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin: 16px 0 0; }
.tiles > div { flex: 1 1 150px; display: flex; flex-direction: column-reverse; padding: 8px 14px; }
.tiles dt { color: var(--quiet); font-size: 13px; }
.tiles dd { margin: 0; font-size: 21px; font-weight: 600; }

.finding { margin-bottom: 8px; padding: 0 14px; border-left: 4px solid var(--state); }
.finding[open] { padding-bottom: 8px; }
summary { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 16px; padding: 9px 0;
  color: var(--quiet); font-size: 13px; cursor: pointer; }
summary::before { content: "\25B8"; margin-right: -8px; }
[open] > summary::before { content: "\25BE"; }
summary code { flex: 1 1 300px; color: var(--ink); font-size: 13px; font-weight: 700;
  overflow-wrap: anywhere; }
summary span { min-width: 7.5em; text-align: right; }
.texts { display: flex; flex-wrap: wrap; gap: 0 14px; }
.texts > div { flex: 1 1 380px; min-width: 0; }

svg text { fill: var(--quiet); font: 10px var(--mono); }
.mid { text-anchor: middle; }
.end { text-anchor: end; }
.sheet { margin-top: 6px; max-height: 78vh; overflow: auto; scroll-padding-top: 56px;
  background: var(--card); border: 1px solid var(--rule); border-radius: 6px; }
.wide .sheet { max-height: calc(100vh - 220px); min-height: 240px; }
.rows { position: relative; min-width: 100%; }
.anchor { position: absolute; left: 0; scroll-initial-target: nearest; }
.head { position: sticky; top: 0; z-index: 1; height: 56px; background: var(--card);
  border-bottom: 1px solid var(--rule); }
.strip { position: relative; display: flex; }
.wide .strip { content-visibility: auto; }
.strip > svg { flex: none; }
.listing { flex: 1; }
.listing p { margin: 0; height: 20px; padding-left: 2ch; line-height: 20px; white-space: pre; }
.listing p::before { position: absolute; left: 0; right: 0; height: 20px; pointer-events: none; }
.listing p:hover::before { content: ""; background: #80808022; }
.listing .label { padding-left: 0; font-weight: 700; }
.listing .label::before { content: ""; border-top: 1px solid #80808055; }
.listing .added { color: var(--accent); }
.listing .fault { --state: var(--bad); }
.listing .cause { --state: var(--warn); }
.listing p.fault::before, .listing p.cause::before { content: ""; background: var(--state);
  opacity: .13; }
.listing em { margin-right: 1ch; padding: 1px 6px; border-radius: 4px; background: var(--state);
  color: var(--card); font: 600 11px system-ui, sans-serif; }
.stripe { fill: var(--well); }
.scalar { fill: var(--scalar); }
.vector { fill: var(--vector); }
rect[class^=k] { fill: var(--k); rx: 2px; }
.strip rect[class^=k]:hover { stroke: var(--ink); }
rect.dead[class] { fill: transparent; stroke: var(--k); stroke-width: 1.5; }
.k { --k: #b9bfc9; } .k0 { --k: #7fb2f0; } .k1 { --k: #f5b96e; } .k2 { --k: #82d1a0; }
.k3 { --k: #c3a2ee; } .k4 { --k: #6fd0d9; } .k5 { --k: #e3d164; } .k6 { --k: #eda3cf; }
.k7 { --k: #9fa8f5; } .k8 { --k: #b4d673; } .k9 { --k: #d3b295; }
svg .name { fill: #1c2330; font-size: 9px; text-anchor: middle; }
.read { stroke: var(--ink); stroke-width: 3; stroke-linecap: round; }
.move { fill: none; stroke: var(--ink); stroke-width: 1.2; }
.edge { stroke-dasharray: 3 2; }
.name, .read, .move { pointer-events: none; }
.faulty circle { fill: none; stroke: var(--bad); stroke-width: 2; }
.faulty rect { fill: var(--bad); }
.overview { display: block; width: 100%; height: 52px; margin-top: 6px; background: var(--card);
  border: 1px solid var(--rule); border-radius: 6px; }
.overview rect { fill: var(--accent); fill-opacity: .04; }
.overview rect:hover { fill-opacity: .3; }
.flag { stroke: var(--bad); stroke-width: 2; vector-effect: non-scaling-stroke; }
.legend { display: flex; flex-wrap: wrap; gap: 0 18px; margin-top: 6px; color: var(--quiet);
  font-size: 12px; }
.legend span { display: flex; align-items: center; gap: 4px; }

.charts { display: flex; flex-wrap: wrap; gap: 12px; }
.chart { flex: 1 1 42%; min-width: 300px; padding: 10px 14px 4px; }
.rule { stroke: var(--rule); }
.area { fill: var(--accent); fill-opacity: .1; }
.line { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; }
.tick { fill: var(--bad); }
.reach { columns: 250px; column-gap: 20px; margin: 0; padding: 10px 14px; font-size: 13px; }
.reach li { display: flex; justify-content: space-between; gap: 8px; margin-bottom: 2px;
  padding: 0 6px; border-radius: 3px; break-inside: avoid; overflow-wrap: anywhere;
  background: linear-gradient(90deg, var(--tint) var(--share), transparent 0); }
.reach span + span { flex: none; font-variant-numeric: tabular-nums; }
.never { color: var(--warn); }
table { width: 100%; margin-bottom: 12px; padding: 6px 0; border-spacing: 0;
  font-variant-numeric: tabular-nums; }
.contexts { overflow-x: auto; font-size: 13px; }
.contexts th, .contexts td { padding: 2px 6px; }
th, td { padding: 3px 14px; text-align: right; }
th { color: var(--quiet); font-size: 13px; font-weight: 500; }
th:first-child, td:first-child { text-align: left; }
)css";

} // namespace regproof::fuzz
