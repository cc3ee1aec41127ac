// SPDX-License-Identifier: Apache-2.0
//
// What the tests share that run under test/node_cri/lab.
#pragma once

#include <algorithm>
#include <fstream>
#include <sstream>

#include "keelson/node_cri/cri.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::node::lab {

using Phase = ContainerState::Phase;
using test::Ok;

inline std::string Variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

#define NEED_CONTAINERD()                          \
  if (lab::Variable("KEELSON_CRI_SOCKET").empty()) \
  SKIP_TEST(lab::Variable("KEELSON_CRI_SKIP", "it must be run by test/node_cri/lab").c_str())

struct Containerd {
  std::shared_ptr<ContainerRuntime> Connect(
      const std::string& owner, const std::string& cgroup = Variable("KEELSON_CRI_CGROUP")) const {
    return Ok(MakeCriRuntime({.endpoint = Variable("KEELSON_CRI_SOCKET", "/absent"),
                              .owner = owner,
                              .cgroup_parent = cgroup,
                              .log_directory = temp / "logs",
                              .log_file_bytes = 100 << 10}));
  }

  ~Containerd() {
    for (const std::string& id : sandbox_ids) {
      CHECK_OK(runtime->StopSandbox(ctx, id));
      CHECK_OK(runtime->RemoveSandbox(ctx, id));
    }
  }

  static void Lab(const std::string& words) {
    REQUIRE(std::system(("\"$KEELSON_CRI_LAB\" " + words).c_str()) == 0);
  }

  void Await(const std::function<bool()>& condition) const {
    while (!condition()) REQUIRE_OK(ctx.Sleep(absl::Milliseconds(20)));
  }

  // Creates `container`, with the script as its command.
  std::string Create(const std::string& script) {
    if (sandbox_ids.empty()) sandbox_ids.push_back(Ok(runtime->RunSandbox(ctx, sandbox)));
    ++container.attempt;
    container.image_id = Ok(runtime->FindImage(ctx, container.image)).id;
    container.args = {script};
    return Ok(runtime->CreateContainer(ctx, sandbox_ids.back(), sandbox, container));
  }

  void Start(const std::string& script) {
    REQUIRE_OK(runtime->StartContainer(ctx, Create(script)));
  }

  PodState Pod() const { return Ok(runtime->GetPod(ctx, sandbox.pod.uid)); }
  ContainerState Latest() const {
    const PodState pod = Pod();
    REQUIRE_FALSE(pod.containers.empty());
    return std::ranges::max(pod.containers, {}, &ContainerState::attempt);
  }
  ContainerState Exited() const {
    Await([&] { return Latest().phase == Phase::kExited; });
    return Latest();
  }

  std::string Read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(temp / name).rdbuf();
    return text.str();
  }

  std::string Output(const std::string& script) {
    std::ofstream(temp / "output").close();
    std::filesystem::permissions(temp / "output", std::filesystem::perms::all);
    Start("exec >/shared/output 2>&1; " + script);
    Exited();
    return Read("output");
  }

  const Context ctx = Context().WithTimeout(absl::Minutes(3));
  const test::TempDir temp;
  std::shared_ptr<ContainerRuntime> runtime = Connect("node-a");
  std::vector<std::string> sandbox_ids;
  SandboxConfig sandbox{.pod = {"shop", "web", "uid-1"}, .hostname = "web"};
  ContainerConfig container{.name = "main",
                            .image = "localhost/busybox",
                            .command = {"sh", "-c"},
                            .mounts = {{temp.path(), "/shared"}}};
};

}  // namespace keelson::node::lab
