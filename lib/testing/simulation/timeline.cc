// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/timeline.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/strings.h"
#include "keelson/base/yaml.h"

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kMostRows = 5000;
constexpr std::size_t kMostObjectBytes = 16 << 10;
constexpr std::array kToneClasses = {"routine", "plain", "stale", "write", "error", "fault"};

constexpr char kPageHead[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>keelson simulation</title>
<style>
body { font: 14px/1.4 system-ui, sans-serif; margin: 24px; color: #1f2328; background: #fff; }
h1 { font-size: 18px; margin: 0 0 6px; overflow-wrap: anywhere; }
p { margin: 0 0 8px; }
code, pre, .time { font: 12px/1.5 ui-monospace, monospace; overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; margin-top: 12px; }
th { position: sticky; top: 0; background: #f6f8fa; text-align: left; padding: 6px 8px; }
td { vertical-align: top; padding: 2px 6px; border-left: 1px solid #d1d9e0; }
tr:hover td { background: #f6f8fa; }
tr.later td { border-top: 1px dashed #d1d9e0; }
.time { width: 72px; color: #59636e; text-align: right; border-left: 0; }
.step { padding: 2px 8px; border-left: 4px solid #d1d9e0; overflow-wrap: anywhere; }
.step b { font-weight: 500; color: #59636e; }
.write .step, .key.write { border-color: #0969da; background: #ddf4ff; }
.stale .step, .key.stale { border-color: #bf8700; background: #fff8c5; }
.error .step, .key.error { border-color: #8250df; background: #fbefff; }
.fault .step, .key.fault { border-color: #cf222e; background: #ffebe9; font-weight: 600; }
.key { padding: 2px 8px; margin-right: 6px; border-left: 4px solid; }
.routine { display: none; color: #59636e; }
#all:checked ~ table .routine { display: table-row; }
summary { cursor: pointer; }
pre { margin: 4px 0; white-space: pre-wrap; }
</style>
)";

constexpr char kLegend[] =
    R"(<span class="key fault">fault</span><span class="key write">write</span><!--
--><span class="key stale">stale read</span><span class="key error">error</span>
<input type="checkbox" id="all"> <label for="all">Show watch events and heartbeats</label>
)";

std::string Html(std::string_view text) {
  return absl::StrReplaceAll(ToAbsl(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string CellOf(const Line& line, const EnvOptions& env) {
  const Step& step = *line.step;
  const bool named = ActorOf(step.lane, step.worker) != ActorOf(step.lane, "");
  const std::string text =
      Cat(named ? Cat("<b>", Html(OnOneLine(step.worker)), "</b> ") : "", Html(line.text));
  if (step.sort != Step::kWrite || step.routine) return Cat("<div class=\"step\">", text, "</div>");
  const std::string yaml = ToYaml(Shown(step.after != nullptr ? step.after : step.before, env));
  return Cat("<details class=\"step\"><summary>", text, "</summary><pre>",
             Html(Abbreviate(yaml, kMostObjectBytes)), "</pre></details>");
}

}  // namespace

std::string TimelinePage(const std::string& verdict, const std::string& replay,
                         const std::vector<Line>& lines, const EnvOptions& env) {
  std::vector<const Line*> rows;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const bool near_an_end = i < kMostRows / 2 || lines.size() - i <= kMostRows / 2;
    if (near_an_end || lines[i].tone == Line::kFault) rows.push_back(&lines[i]);
  }
  std::vector<std::string> lanes = {kTestLane};
  for (const Line* line : rows) {
    if (std::ranges::count(lanes, line->step->lane) == 0) lanes.push_back(line->step->lane);
  }
  const auto cluster = std::ranges::find(lanes, kClusterLane);
  if (cluster != lanes.end()) std::rotate(cluster, cluster + 1, lanes.end());

  std::string page = Cat(kPageHead, "<h1>", Html(OnOneLine(verdict)), "</h1>\n<p><code>",
                         Html(replay), "</code></p>\n");
  if (rows.size() < lines.size()) {
    Append(page, "<p>", lines.size() - rows.size(), " steps in the middle are left out.</p>\n");
  }
  Append(page, kLegend, "<table>\n<tr><th class=\"time\">time</th>");
  for (const std::string& lane : lanes) Append(page, "<th>", Html(OnOneLine(lane)), "</th>");
  page += "</tr>\n";
  std::string shown_time;
  for (const Line* line : rows) {
    const std::string time = TimeOf(*line->step);
    const bool routine = line->tone == Line::kRoutine;
    const bool later = !routine && std::exchange(shown_time, time) != time;
    Append(page, "<tr class=\"", kToneClasses.at(line->tone), later ? " later" : "",
           "\"><td class=\"time\">", later || routine ? time : "", "</td>");
    for (const std::string& lane : lanes) {
      Append(page, "<td>", lane == line->step->lane ? CellOf(*line, env) : "", "</td>");
    }
    page += "</tr>\n";
  }
  return page + "</table>\n</html>\n";
}

}  // namespace keelson::testing::simulation
