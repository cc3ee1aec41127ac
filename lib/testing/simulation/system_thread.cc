// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/system_thread.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kStackBytes = std::size_t{8} << 20;
constexpr std::size_t kStackGuardBytes = std::size_t{64} << 10;

std::string FirstLineOf(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

cpu_set_t Affinity() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

}  // namespace

Stacks::~Stacks() {
  for (std::byte* stack : idle_) munmap(stack, kStackBytes);
}

std::byte* Stacks::Take() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    std::byte* const stack = idle_.back();
    idle_.pop_back();
    return stack;
  }
  void* const mapped = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "no stack");
  mprotect(mapped, kStackGuardBytes, PROT_NONE);
  return static_cast<std::byte*>(mapped);
}

void Stacks::Return(std::byte* stack) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(stack);
}

SystemThread::SystemThread(Stacks& stacks, std::function<void()> body)
    : stacks_(stacks), stack_(stacks.Take()), body_(std::move(body)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack_ + kStackGuardBytes, kStackBytes - kStackGuardBytes);
  const auto run = [](void* self) -> void* {
    static_cast<SystemThread*>(self)->body_();
    return nullptr;
  };
  const int error = pthread_create(&handle_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (error == 0) return;
  stacks_.Return(stack_);
  throw std::system_error(error, std::generic_category(), "no thread");
}

SystemThread::~SystemThread() {
  pthread_join(handle_, nullptr);
  stacks_.Return(stack_);
}

OnOneCore::OnOneCore() : before_(Affinity()) {
  // A thread that wakes is moved to an idle core, if its own is busy.
  std::this_thread::sleep_for(std::chrono::microseconds(1));
  cpu_set_t core{};
  CPU_SET(std::max(sched_getcpu(), 0), &core);
  sched_setaffinity(0, sizeof core, &core);  // A refusal only costs speed.
}

OnOneCore::~OnOneCore() { sched_setaffinity(0, sizeof before_, &before_); }

void BecomeFamily(const std::string& name) { pthread_setname_np(pthread_self(), name.c_str()); }

std::vector<pid_t> MembersOfFamily(const std::string& name) {
  std::vector<pid_t> members;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    if (FirstLineOf(task.path() / "comm") == name) {
      members.push_back(std::stoi(task.path().filename()));
    }
  }
  return members;
}

int AllowedCores() {
  const cpu_set_t allowed = Affinity();
  return CPU_COUNT(&allowed);
}

ThreadSample SampleThread(pid_t id) {
  // After its name come the state and, as the 12th and 13th, the ticks in user and kernel mode.
  const std::string line = FirstLineOf(Cat("/proc/self/task/", id, "/stat"));
  const std::vector<std::string> fields =
      absl::StrSplit(line.substr(line.rfind(')') + 1), ' ', absl::SkipEmpty());
  std::int64_t user = 0;
  std::int64_t kernel = 0;
  if (fields.size() < 13 || !absl::SimpleAtoi(fields[11], &user) ||
      !absl::SimpleAtoi(fields[12], &kernel)) {
    return {.asleep = true};  // With no /proc, time alone decides.
  }
  return {fields[0] == "S", absl::Seconds(user + kernel) / sysconf(_SC_CLK_TCK)};
}

}  // namespace keelson::testing::simulation
