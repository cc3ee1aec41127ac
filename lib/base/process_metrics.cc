// SPDX-License-Identifier: Apache-2.0
#include "base/process_metrics.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/system/files.h"

namespace keelson {
namespace {

std::optional<double> NumberIn(absl::string_view text) {
  double number = 0;
  return absl::SimpleAtod(text, &number) ? std::optional(number) : std::nullopt;
}

// `field` is numbered as in proc(5), and comes after the program's name, which may hold spaces.
std::optional<double> StatField(std::size_t field) {
  const std::string stat = ReadFile("/proc/self/stat").value_or("");
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = absl::StrSplit(stat.substr(name_end), ' ');
  return field - 2 < fields.size() ? NumberIn(fields[field - 2]) : std::nullopt;
}

std::optional<double> CpuSeconds() {
  std::timespec used{};
  if (::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) != 0) return std::nullopt;
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

std::optional<double> MaxDescriptors() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return std::nullopt;
  return static_cast<double>(limit.rlim_cur);
}

std::optional<double> OpenDescriptors() {
  std::error_code error;
  double count = -1;  // One of them is the listing's own.
  for (std::filesystem::directory_iterator next("/proc/self/fd", error);
       !error && next != std::filesystem::directory_iterator(); next.increment(error)) {
    ++count;
  }
  return error ? std::nullopt : std::optional(count);
}

std::optional<double> ResidentBytes() {
  const std::optional<double> pages = StatField(24);
  if (!pages) return std::nullopt;
  return *pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

std::optional<double> StartSeconds() {
  constexpr absl::string_view kBoot = "\nbtime ";
  const std::string stat = ReadFile("/proc/stat").value_or("");
  const std::size_t line = stat.find(kBoot.data(), 0, kBoot.size());
  if (line == std::string::npos) return std::nullopt;
  const std::size_t start = line + kBoot.size();
  const std::optional<double> boot = NumberIn(stat.substr(start, stat.find('\n', start) - start));
  const std::optional<double> ticks = StatField(22);
  if (!boot || !ticks) return std::nullopt;
  return *boot + *ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

constexpr ProcessMetric kProcessMetrics[] = {
    {"process_cpu_seconds_total", "User and system CPU time.", true, CpuSeconds},
    {"process_max_fds", "The limit on open file descriptors.", false, MaxDescriptors},
    {"process_open_fds", "Open file descriptors.", false, OpenDescriptors},
    {"process_resident_memory_bytes", "Resident memory.", false, ResidentBytes},
    {"process_start_time_seconds", "When the process began, in Unix time.", false, StartSeconds},
    {"process_threads", "Threads.", false, [] { return StatField(20); }},
    {"process_virtual_memory_bytes", "Virtual memory.", false, [] { return StatField(23); }},
};

}  // namespace

std::span<const ProcessMetric> ProcessMetrics() { return kProcessMetrics; }

}  // namespace keelson
