// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/node/simulated.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::test::node_page {

using core::v1::Pod;

TEST_CASE("simulated-nodes.md: a scripted image exits after its time, with its code") {
  testing::Env env({.nodes = 1, .manual_clock = true});
  env.runtime("node-0").Script("job:1", {.run_time = absl::Minutes(1), .exit_code = 2});
  env.Create<Pod>(R"(
    metadata: {name: job}
    spec: {restartPolicy: Never, containers: [{name: c, image: 'job:1'}]})");
  const auto await_phase = [&](const std::string& phase) {
    return Ok(env.Await<Pod>({"default", "job"},
                             [&](const Pod& pod) { return pod.status().phase() == phase; }));
  };
  await_phase("Running");
  env.Advance(absl::Minutes(1));
  CHECK(await_phase("Failed").status().container_statuses(0).state().terminated().exit_code() == 2);
}

}  // namespace keelson::test::node_page
