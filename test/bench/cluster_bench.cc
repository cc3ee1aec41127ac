// SPDX-License-Identifier: Apache-2.0
//
// keelson-cluster-bench              a three-replica Deployment from a new Env to Available; an
// hour
//                                    of a CronJob; the threads at rest
// keelson-cluster-bench KUBECONFIG   that Deployment on another cluster, with three simulated nodes
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/client/config.h"
#include "keelson/node/simulated.h"
#include "keelson/testing/env.h"

namespace keelson {
namespace {

using apps::v1::Deployment;

constexpr char kDeployment[] = R"(
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "web:1"}]}}
)";

constexpr char kCronJob[] = R"(
metadata: {name: tick}
spec:
  schedule: "* * * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: tick}]}}}}
)";

bool IsAvailable(const Deployment& web) { return web.status().available_replicas() == 3; }

double MillisecondsSince(absl::Time start) {
  return absl::ToDoubleMilliseconds(absl::Now() - start);
}

long Threads() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}

absl::Status TimeDeployments() {
  std::vector<double> times;
  while (times.size() <= 100) {
    const absl::Time start = absl::Now();
    const testing::Env env({.nodes = 3});
    env.Create<Deployment>(kDeployment);
    KEELSON_RETURN_IF_ERROR(env.Await<Deployment>({"default", "web"}, IsAvailable).status());
    times.push_back(MillisecondsSince(start));
  }
  std::sort(times.begin() + 1, times.end());
  std::printf("first in the process: %.1f ms\nmedian of the next 100: %.1f ms\n", times[0],
              times[50]);
  return absl::OkStatus();
}

absl::Status TimeAnHour() {
  const testing::Env env({.nodes = 3, .manual_clock = true});
  KEELSON_RETURN_IF_ERROR(env.Settle());
  std::printf("threads, unused: %ld\n", Threads());
  env.simulated().Script("tick", {.run_time = absl::Seconds(10)});
  env.Create<Deployment>(kDeployment);
  env.Create<batch::v1::CronJob>(kCronJob);
  const absl::Time start = absl::Now();
  KEELSON_RETURN_IF_ERROR(env.RunFor(absl::Hours(1)));
  std::printf("an hour with 60 Jobs: %.0f ms\n", MillisecondsSince(start));
  std::printf("threads, at rest after that: %ld\n", Threads());
  return absl::OkStatus();
}

absl::Status DeployElsewhere(const std::string& kubeconfig) {
  const Context ctx = Context().WithTimeout(absl::Minutes(2));
  KEELSON_ASSIGN_OR_RETURN(const ClientConfig config, LoadKubeconfig(kubeconfig));
  KEELSON_ASSIGN_OR_RETURN(const auto transport, Connect(config));
  KEELSON_ASSIGN_OR_RETURN(const auto nodes, node::SimulatedNodes(3));
  const Client client(transport);
  const std::jthread agent([&](const std::stop_token& stop) {
    node::RunAgent(Context(stop), client, {.nodes = nodes}).IgnoreError();
  });
  const Api<Deployment> api(client, "default");
  KEELSON_ASSIGN_OR_RETURN(Deployment web, FromYaml<Deployment>(kDeployment));
  KEELSON_ASSIGN_OR_RETURN(Watch<Deployment> watch, api.Watch(ctx));
  KEELSON_RETURN_IF_ERROR(api.Create(ctx, web).status());
  while (!IsAvailable(web)) {
    KEELSON_ASSIGN_OR_RETURN(auto event, watch.Next(ctx));
    if (!event) return absl::UnavailableError("the watch has ended");
    web = std::move(event->object);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson

int main(int argc, char** argv) {
  absl::Status status = argc > 1 ? keelson::DeployElsewhere(argv[1]) : keelson::TimeDeployments();
  if (argc == 1) status.Update(keelson::TimeAnHour());
  if (!status.ok()) std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
