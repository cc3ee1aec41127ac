// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/etcd_process.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/check.h"

namespace keelson::test {
namespace {

// Returns 0 if there is no such program.
pid_t Spawn(std::vector<std::string> words, const std::string& output) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? pid : 0;
}

bool RunsWell(std::vector<std::string> words, const std::string& output) {
  const pid_t pid = Spawn(std::move(words), output);
  int status = 1;
  return pid != 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

}  // namespace

bool HasEtcd() { return RunsWell({"etcd", "--version"}, "/dev/null"); }

int FreePort() {
  const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  REQUIRE(bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  close(probe);
  return ntohs(address.sin_port);
}

std::vector<std::unique_ptr<EtcdProcess>> EtcdProcess::MakeCluster(int size) {
  std::vector<std::unique_ptr<EtcdProcess>> members;
  std::string peers;
  for (int i = 0; i < size; ++i) {
    EtcdProcess& member = *members.emplace_back(std::make_unique<EtcdProcess>());
    member.name_ = "member" + std::to_string(i);
    peers += (i == 0 ? "" : ",") + member.name_ + "=" + member.peer_url_;
  }
  for (const auto& member : members) member->peers_ = peers;
  return members;
}

void EtcdProcess::Start(const std::vector<std::string>& flags) {
  std::vector<std::string> words = {"etcd",
                                    "--name=" + name_,
                                    "--data-dir=" + directory_ / "data",
                                    "--listen-client-urls=" + url,
                                    "--advertise-client-urls=" + url,
                                    "--listen-peer-urls=" + peer_url_,
                                    "--initial-advertise-peer-urls=" + peer_url_,
                                    "--initial-cluster=" + peers_};
  // Alone, it need not wait long for votes.
  if (name_ == "only")
    words.insert(words.end(), {"--heartbeat-interval=10", "--election-timeout=100"});
  words.insert(words.end(), flags.begin(), flags.end());
  pid_ = Spawn(std::move(words), directory_ / "log");
  REQUIRE(pid_ != 0);
}

void EtcdProcess::Kill() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

void EtcdProcess::Freeze() {
  REQUIRE(pid_ != 0);
  kill(pid_, SIGSTOP);
  waitpid(pid_, nullptr, WUNTRACED);
}

void EtcdProcess::Thaw() {
  REQUIRE(pid_ != 0);
  kill(pid_, SIGCONT);
}

double EtcdProcess::Metric(const std::string& name) const {
  const std::string file = directory_ / "metrics";
  REQUIRE(RunsWell({"curl", "-s", "--noproxy", "*", url + "/metrics"}, file));
  std::ifstream metrics(file);
  std::string line;
  while (std::getline(metrics, line) && !line.starts_with(name + " ")) continue;
  REQUIRE(line.starts_with(name));
  return std::stod(line.substr(name.size()));
}

void Eventually(const std::function<bool()>& condition) {
  const Context ctx = TestContext();
  while (!condition()) REQUIRE_OK(ctx.Sleep(absl::Milliseconds(20)));
}

std::shared_ptr<Storage> OpenWhenReady(const EtcdStorageOptions& options) {
  std::shared_ptr<Storage> store = Ok(OpenEtcdStorage(options));
  Eventually([&] { return store->CurrentRevision(TestContext()).ok(); });
  return store;
}

}  // namespace keelson::test
