// SPDX-License-Identifier: Apache-2.0
//
// keelson-proxy-bench [SECONDS]
//
// Measures TCP on loopback: directly, through the proxier, and through the HAProxy that is in PATH.
// The three take turns, SECONDS each, and the median of five rounds counts. test/bench/proxy builds
// and runs it.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/substitute.h"
#include "base/system/subprocess.h"
#include "keelson/base/program.h"
#include "keelson/base/status_macros.h"
#include "proxy/peer.h"
#include "support/temp_dir.h"

namespace keelson::proxy {
namespace {

constexpr int kRounds = 5;
constexpr int kMaxClients = 8;
constexpr std::size_t kBulkSize = 128 << 10;

// HAProxy gets what the proxier has: splicing, pipes of the same size, and as many threads.
constexpr char kHaproxyConfig[] = R"(global
  nbthread $0
  maxconn 400
  tune.pipesize 262144
defaults
  mode tcp
  option splice-auto
  timeout connect 5s
  timeout client 60s
  timeout server 60s
listen bench
  bind $1
  server backend $2
)";

// A client writes `size` bytes, and the backend answers each request with one byte.
struct Workload {
  const char* name;
  int clients;
  std::size_t size;
  int requests_per_connection;
  double units_per_request;
};

constexpr std::size_t kMebibytes = 16;
constexpr Workload kWorkloads[] = {
    {"bulk, 1 stream (MiB/s)", 1, kMebibytes << 20, 1 << 30, kMebibytes},
    {"bulk, 8 streams (MiB/s)", kMaxClients, kMebibytes << 20, 1 << 30, kMebibytes},
    {"requests, 8 clients (1/s)", kMaxClients, 100, 1 << 30, 1},
    {"connections, 8 clients (1/s)", kMaxClients, 100, 1, 1},
};

// A request ends in its only byte that is not zero.
void Serve(const Peer& listener) try {
  std::vector<char> buffer(kBulkSize);
  while (true) {
    const Peer served = listener.Accept();
    for (ssize_t size; (size = recv(served.get(), buffer.data(), buffer.size(), 0)) > 0;) {
      if (buffer[size - 1] != 0) served.Send("k");
    }
  }
} catch (const std::system_error&) {  // The listener was shut down.
}

bool Request(const Peer& client, std::string_view block, std::size_t size) {
  for (; size > block.size(); size -= block.size() - 1) {
    if (!client.Send(block.substr(0, block.size() - 1))) return false;
  }
  char answer = 0;
  return client.Send(block.substr(block.size() - size)) && recv(client.get(), &answer, 1, 0) == 1;
}

// Returns the requests answered, or -1 if one failed.
std::int64_t Load(const Context& ctx, const Workload& workload, const IpPort& target) {
  const std::string block = std::string(kBulkSize, '\0') + '.';
  std::int64_t answered = 0;
  while (!ctx.done()) {
    const Peer client(NewSocket(Protocol::kTcp, target.ip));
    if (!client.Connect(target)) return -1;
    for (int i = 0; i < workload.requests_per_connection && !ctx.done(); ++i, ++answered) {
      if (!Request(client, block, workload.size)) return -1;
    }
  }
  return answered;
}

absl::StatusOr<double> Rate(const Context& ctx, const Workload& workload, const IpPort& target) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::int64_t> answered(workload.clients);
  {
    std::vector<std::jthread> clients;
    for (std::int64_t& count : answered) {
      clients.emplace_back([&] { count = Load(ctx, workload, target); });
    }
  }
  if (std::ranges::min(answered) < 0) {
    return absl::UnavailableError("a request to " + target.ToString() + " failed");
  }
  double units = 0;
  for (const std::int64_t count : answered) units += count * workload.units_per_request;
  return units / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

absl::Status Compare(const Context& ctx, absl::Duration each,
                     const std::array<IpPort, 3>& targets) {
  std::printf("%-30s %9s %9s %9s %10s %10s\n", "", "direct", "HAProxy", "proxier", "of direct",
              "of HAProxy");
  for (const Workload& workload : kWorkloads) {
    std::array<std::array<double, kRounds>, 3> rates;
    for (int round = 0; round < kRounds; ++round) {
      for (std::size_t i = 0; i < targets.size(); ++i) {
        KEELSON_ASSIGN_OR_RETURN(rates[i][round],
                                 Rate(ctx.WithTimeout(each), workload, targets[i]));
        KEELSON_RETURN_IF_ERROR(ctx.status());
      }
    }
    for (auto& rounds : rates) std::ranges::sort(rounds);
    const auto median = [&](int target) { return rates[target][kRounds / 2]; };
    std::printf("%-30s %9.0f %9.0f %9.0f %10.2f %10.2f\n", workload.name, median(0), median(1),
                median(2), median(2) / median(0), median(2) / median(1));
  }
  return absl::OkStatus();
}

class Backend {
 public:
  explicit Backend(const IpAddress& ip) : listener_(Protocol::kTcp, {ip}) {
    listener_.Listen();
    const timeval forever{};
    setsockopt(listener_.get(), SOL_SOCKET, SO_RCVTIMEO, &forever, sizeof(forever));
    for (int i = 0; i < kMaxClients; ++i) threads_.emplace_back([this] { Serve(listener_); });
  }
  ~Backend() { shutdown(listener_.get(), SHUT_RDWR); }

  IpPort address() const { return listener_.address(); }

 private:
  const Peer listener_;
  std::vector<std::jthread> threads_;
};

absl::Status Run(const Context& ctx, absl::Duration each) {
  const IpAddress loopback = Ip("127.0.0.1");
  const int threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 4);
  const Backend backend(loopback);

  const IpPort portal = Peer(Protocol::kTcp, {loopback}).address();
  KEELSON_ASSIGN_OR_RETURN(Proxier proxier, Proxier::Create(ctx, {.threads = threads}));
  proxier.SetBackends({"", "bench"}, {{"", {backend.address()}}});
  KEELSON_RETURN_IF_ERROR(proxier.SetService(
      {"", "bench"}, {.cluster_ips = {portal.ip}, .ports = {{.port = portal.port}}}));
  KEELSON_RETURN_IF_ERROR(proxier.Sync(ctx));

  const IpPort frontend = Peer(Protocol::kTcp, {loopback}).address();
  const test::TempDir directory;
  const std::string config = directory / "haproxy.cfg";
  std::ofstream(config) << absl::Substitute(kHaproxyConfig, threads, frontend.ToString(),
                                            backend.address().ToString());
  std::atomic<bool> ended = false;
  absl::Status outcome;
  const std::jthread haproxy([&](const std::stop_token& stop) {
    outcome = FeedProgram(Context(stop), {"haproxy", "-db", "-f", config}, "");
    ended = true;
  });
  while (!Peer(Protocol::kTcp, {loopback}).Connect(frontend)) {
    if (ended) return absl::UnavailableError("haproxy: " + outcome.ToString());
    KEELSON_RETURN_IF_ERROR(ctx.Sleep(absl::Milliseconds(20)));
  }
  return Compare(ctx, each, {backend.address(), frontend, portal});
}

}  // namespace
}  // namespace keelson::proxy

int main(int argc, char** argv) {
  double seconds = 1;
  if (argc > 2 || (argc == 2 && (!absl::SimpleAtod(argv[1], &seconds) || !(seconds > 0)))) {
    std::fputs("usage: keelson-proxy-bench [SECONDS]\n", stderr);
    return 1;
  }
  return keelson::RunProgram([&](const keelson::Context& ctx) {
    return keelson::proxy::Run(ctx, absl::Seconds(seconds));
  });
}
