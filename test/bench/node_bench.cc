// SPDX-License-Identifier: Apache-2.0
//
// keelson-node-bench NODES PODS
//
// Spreads pods over simulated nodes in this process, and waits until all of them run.
#include <cstdio>
#include <fstream>
#include <set>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/client/api.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/node/simulated.h"

namespace keelson {
namespace {

using core::v1::Pod;

// A number from /proc/self/status, such as "Threads:".
long ProcessFigure(const std::string& label) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != label) {
  }
  long figure = 0;
  status >> figure;
  return figure;
}

absl::Status CreateBoundPods(const Context& ctx, const Api<Pod>& api, int nodes, int pods) {
  Pod pod;
  core::v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name("app");
  container.set_image("app:1");
  for (int i = 0; i < pods; ++i) {
    pod.mutable_metadata()->set_name("pod-" + std::to_string(i));
    pod.mutable_spec()->set_node_name("node-" + std::to_string(i % nodes));
    KEELSON_RETURN_IF_ERROR(api.Create(ctx, pod).status());
  }
  return absl::OkStatus();
}

// A watch that falls behind is closed, and the next one starts from the current state.
absl::Status AwaitRunningPods(const Context& ctx, const Api<Pod>& api, std::size_t pods) {
  std::set<std::string> running;
  while (running.size() < pods) {
    KEELSON_ASSIGN_OR_RETURN(Watch<Pod> watch, api.Watch(ctx, {.fields = "status.phase=Running"}));
    while (running.size() < pods) {
      const auto event = watch.Next(ctx);
      if (!event.ok() || !event->has_value()) break;
      running.insert((*event)->object.metadata().name());
    }
    KEELSON_RETURN_IF_ERROR(ctx.status());
  }
  return absl::OkStatus();
}

absl::Status RunNodeBench(int nodes, int pods) {
  const Context ctx = Context().WithTimeout(absl::Minutes(30));
  const absl::Time start = absl::Now();
  ControlPlaneOptions options;
  KEELSON_ASSIGN_OR_RETURN(options.nodes, node::SimulatedNodes(nodes));
  KEELSON_ASSIGN_OR_RETURN(Server server, CreateControlPlane(std::move(options)));
  KEELSON_RETURN_IF_ERROR(server.WaitUntilReady(ctx));
  const Api<Pod> api(Client(server.Connect()), "default");
  KEELSON_RETURN_IF_ERROR(CreateBoundPods(ctx, api, nodes, pods));
  const absl::Duration created = absl::Now() - start;
  KEELSON_RETURN_IF_ERROR(AwaitRunningPods(ctx, api, pods));
  std::printf(
      "%d nodes, %d pods: created in %.2f s, running in %.2f s; peak %ld MiB, %ld threads\n", nodes,
      pods, absl::ToDoubleSeconds(created), absl::ToDoubleSeconds(absl::Now() - start),
      ProcessFigure("VmHWM:") / 1024, ProcessFigure("Threads:"));
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson

int main(int argc, char** argv) {
  int nodes = 0;
  int pods = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[1], &nodes) || !absl::SimpleAtoi(argv[2], &pods) ||
      nodes < 1 || pods < 1) {
    std::fputs("usage: keelson-node-bench NODES PODS\n", stderr);
    return 2;
  }
  const absl::Status status = keelson::RunNodeBench(nodes, pods);
  if (!status.ok()) std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
