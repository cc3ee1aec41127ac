// SPDX-License-Identifier: Apache-2.0
#include "base/system/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "base/strings.h"
#include "base/system/descriptor.h"
#include "keelson/base/status_macros.h"

namespace keelson {
namespace {

// The leader of a process group, which is killed unless it was seen to end.
class ChildProcess {
 public:
  explicit ChildProcess(pid_t id) : id_(id) {}
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() {
    if (reaped_) return;
    ::kill(-id_, SIGKILL);
    ::kill(id_, SIGKILL);  // It may have left its group.
    while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  // It polls, because a library may not handle SIGCHLD. Where the program ignores that signal,
  // waitpid fails and the outcome is lost; that counts as a success.
  absl::Status Wait(const Context& ctx) {
    int outcome = 0;
    while (::waitpid(id_, &outcome, WNOHANG) == 0) {
      KEELSON_RETURN_IF_ERROR(ctx.Sleep(absl::Milliseconds(2)));
    }
    reaped_ = true;
    if (outcome == 0) return absl::OkStatus();
    return absl::UnknownError(WIFEXITED(outcome) ? Cat("exited with status ", WEXITSTATUS(outcome))
                                                 : Cat("ended by signal ", WTERMSIG(outcome)));
  }

 private:
  const pid_t id_;
  bool reaped_ = false;
};

std::vector<std::string> EnvironmentWith(std::map<std::string, std::string> variables) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(Cat(name, "=", value));
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The descriptors that a child gets. Without `input` it reads nothing.
struct ChildStreams {
  int input = -1;
  int output;
  int errors = STDERR_FILENO;
};

absl::StatusOr<pid_t> Spawn(std::vector<std::string> command, std::vector<std::string> environment,
                            const ChildStreams& streams) {
  const std::vector<char*> arguments = NullTerminated(command);
  const std::vector<char*> variables = NullTerminated(environment);

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  if (streams.input >= 0) ::posix_spawn_file_actions_adddup2(&files, streams.input, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&files, streams.output, STDOUT_FILENO);
  if (streams.errors != STDERR_FILENO) {
    ::posix_spawn_file_actions_adddup2(&files, streams.errors, STDERR_FILENO);
  }
  if (streams.input < 0) {
    ::posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t id = 0;
  const int error = ::posix_spawnp(&id, command.front().c_str(), &files, &attributes,
                                   arguments.data(), variables.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot be started");
  return id;
}

absl::StatusOr<std::string> DrainPipe(const Context& ctx, int descriptor, std::size_t max_size) {
  std::string output;
  char buffer[16 << 10];
  while (output.size() <= max_size) {
    KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, descriptor, POLLIN));
    const ssize_t size = ::read(descriptor, buffer, sizeof buffer);
    if (size == 0) return output;
    if (size < 0 && errno != EINTR) return absl::ErrnoToStatus(errno, "cannot be read from");
    if (size > 0) output.append(buffer, static_cast<std::size_t>(size));
  }
  return absl::ResourceExhaustedError(Cat("printed more than ", max_size, " bytes"));
}

}  // namespace

absl::StatusOr<std::string> CaptureOutput(const Context& ctx, std::vector<std::string> command,
                                          std::map<std::string, std::string> variables,
                                          std::size_t max_size) {
  KEELSON_RETURN_IF_ERROR(ctx.status());
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "cannot be given a pipe");
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  KEELSON_ASSIGN_OR_RETURN(
      const pid_t id,
      Spawn(std::move(command), EnvironmentWith(std::move(variables)), {.output = writing.get()}));
  writing = Descriptor();
  ChildProcess child(id);
  KEELSON_ASSIGN_OR_RETURN(std::string output, DrainPipe(ctx, reading.get(), max_size));
  KEELSON_RETURN_IF_ERROR(child.Wait(ctx));
  return output;
}

absl::Status FeedProgram(const Context& ctx, std::vector<std::string> command,
                         std::string_view input) {
  // Files in memory, because unlike pipes they never make either side wait.
  const Descriptor given(::memfd_create("input", MFD_CLOEXEC));
  const Descriptor printed(::memfd_create("output", MFD_CLOEXEC));
  if (!given.valid() || !printed.valid() ||
      ::pwrite(given.get(), input.data(), input.size(), 0) != std::ssize(input)) {
    return absl::ErrnoToStatus(errno, "cannot be given its input");
  }
  KEELSON_ASSIGN_OR_RETURN(const pid_t id, Spawn(std::move(command), EnvironmentWith({}),
                                                 {given.get(), printed.get(), printed.get()}));
  absl::Status status = ChildProcess(id).Wait(ctx);
  char start[2 << 10];
  const ssize_t size = ::pread(printed.get(), start, sizeof start, 0);
  if (status.ok() || size <= 0) return status;
  return {status.code(), Cat(status.message(), ": ", Quote(std::string_view(start, size)))};
}

}  // namespace keelson
