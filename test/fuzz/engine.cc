// SPDX-License-Identifier: Apache-2.0
//
// All times here are CPU time, so that a busy machine neither shortens a run nor feigns a hang.
#include "fuzz/engine.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/tree_mutator.h"
#include "google/protobuf/stubs/common.h"
#include "keelson/base/json.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
#include "google/protobuf/stubs/logging.h"
#endif

// Weak, so that they are null where libFuzzer is not linked.
extern "C" {
[[gnu::weak]] int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                      int (*test)(const std::uint8_t* data, std::size_t size));
[[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size,
                                           std::size_t max_size);
}

namespace keelson::fuzz {
namespace {

constexpr int kHangSeconds = 10;

// libFuzzer's callbacks take no argument of ours.
struct {
  Target target;
  Texts words;
  double cpu_seconds = 0;
} current;

void ReportHang(int /*signal*/) {
  constexpr std::string_view kMessage = "does not hold: an input takes little time\n";
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::abort();
}

int TestOneInput(const std::uint8_t* data, std::size_t size) {
  const itimerval hang{.it_value = {.tv_sec = kHangSeconds}};
  ::setitimer(ITIMER_VIRTUAL, &hang, nullptr);
  current.target.check({reinterpret_cast<const char*>(data), size});
  const double used = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  if (used >= current.cpu_seconds) std::raise(SIGUSR1);  // libFuzzer then reports, and exits.
  return 0;
}

void MutateText(std::string& text) {
  const std::size_t size = text.size();
  text.resize(size + 32);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  if (current.target.trees && seed % 4 != 0) {
    if (absl::StatusOr<Value> tree = ParseJson({reinterpret_cast<char*>(data), size}); tree.ok()) {
      MutateTree(*tree, current.words, seed, MutateText);
      const std::string text = ToJson(*tree);
      if (text.size() <= max_size) return std::ranges::copy(text, data).out - data;
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

int RunEngine(const Target& target, double cpu_seconds, Texts arguments) {
  if (LLVMFuzzerRunDriver == nullptr) {
    std::cerr << "this build has no libFuzzer: use test/fuzz/run\n";
    return 2;
  }
  current = {target, target.words(), cpu_seconds};
#if GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler(nullptr);  // Without NDEBUG, it logs each string not in UTF-8.
#endif
  std::signal(SIGVTALRM, ReportHang);
  arguments.insert(arguments.begin(), {"keelson-fuzz", "-timeout=0", "-report_slow_units=1000000"});
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  int argc = static_cast<int>(pointers.size());
  pointers.push_back(nullptr);
  char** argv = pointers.data();
  return LLVMFuzzerRunDriver(&argc, &argv, TestOneInput);
}

}  // namespace keelson::fuzz
