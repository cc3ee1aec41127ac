// SPDX-License-Identifier: Apache-2.0
//
// Run as `test/node_cri/lab run node_cri_test`, which provides the containerd.
#include "keelson/node_cri/cri.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "node_cri/containerd.h"
#include "support/check.h"

namespace keelson::node {
namespace {

using Catch::Matchers::EndsWith;
using Catch::Matchers::StartsWith;
using lab::Containerd;
using lab::Phase;
using lab::Variable;
using test::Ok;

TEST_CASE("options that cannot work are refused by name") {
  const std::string endpoint = GENERATE("", "relative.sock", "tcp://127.0.0.1:1", "unix://a.sock");
  CHECK_THAT(test::MessageOf(MakeCriRuntime({.endpoint = endpoint, .owner = "a"})),
             StartsWith("error: the runtime endpoint"));
  CHECK_FALSE(MakeCriRuntime({.endpoint = "/" + std::string(107, 'a'), .owner = "a"}).ok());
  CHECK(test::MessageOf(MakeCriRuntime({.endpoint = "/a"})) ==
        "error: the runtime's owner is empty");
  CHECK_FALSE(MakeCriRuntime({.endpoint = "/a", .owner = "a", .log_directory = "logs"}).ok());
}

TEST_CASE("a socket that nothing serves is Unavailable, and is named") {
  const test::TempDir temp;
  const auto runtime = Ok(MakeCriRuntime({.endpoint = temp / "absent.sock", .owner = "a"}));
  const Context ctx = test::TestContext();
  for (const absl::Status& status :
       {runtime->StopContainer(ctx, "id", absl::Seconds(5)), runtime->Info(ctx).status(),
        runtime->RemoveSandbox(ctx, "id"), runtime->StopContainer(ctx, "id", absl::Seconds(5))}) {
    CHECK(absl::IsUnavailable(status));
    CHECK_THAT(std::string(status.message()),
               StartsWith("no CRI v1 runtime answers at \"" + temp / "absent.sock"));
  }
}

TEST_CASE_METHOD(Containerd, "containerd says what it is and what it can do") {
  NEED_CONTAINERD();
  const std::string odd = temp / "a b?c#d%41";
  std::filesystem::create_symlink(Variable("KEELSON_CRI_SOCKET"), odd);
  const RuntimeInfo info =
      Ok(Ok(MakeCriRuntime({.endpoint = "unix://" + odd, .owner = "a"}))->Info(ctx));
  CHECK(info.name == "containerd");
  CHECK(info.sandbox_image == "localhost/sandbox:latest");
  CHECK(info.pod_network);
  CHECK(info.host_ports == !Variable("KEELSON_CRI_HOST_PORTS").empty());
  const FileSystemUsage usage = Ok(runtime->ImageFileSystem(ctx));
  CHECK(usage.capacity_bytes == 1 << 30);
  CHECK(usage.available_bytes < usage.capacity_bytes);
}

TEST_CASE_METHOD(Containerd, "a container goes from created to exited, and goes with its sandbox") {
  NEED_CONTAINERD();
  const std::string id = Create("echo hello; exit 7");
  CHECK(Latest().phase == Phase::kCreated);
  CHECK(Latest().started == absl::InfinitePast());
  REQUIRE_OK(runtime->StartContainer(ctx, id));
  const ContainerState state = Exited();
  CHECK(state.exit_code == 7);
  CHECK(state.finished > absl::UnixEpoch());
  CHECK(state.image == "localhost/busybox");
  CHECK(state.image_id == container.image_id);
  Await([&] { return Read("logs/uid-1_main_1.log").ends_with(" hello\n"); });

  const SandboxState box = Pod().sandboxes.at(0);
  CHECK(box.id == state.sandbox_id);
  CHECK(box.ready);
  CHECK_THAT(box.ips.at(0), StartsWith("10.88.0."));
  REQUIRE_OK(runtime->StopSandbox(ctx, box.id));
  CHECK_FALSE(Pod().sandboxes.at(0).ready);
  REQUIRE_OK(runtime->RemoveSandbox(ctx, box.id));
  CHECK(Ok(runtime->ListPods(ctx)).empty());
  CHECK(Pod().containers.empty());
  CHECK_OK(runtime->StopContainer(ctx, id, absl::ZeroDuration()));
  CHECK_OK(runtime->RemoveContainer(ctx, id));
}

TEST_CASE_METHOD(Containerd, "a container sees its variables, DNS settings and mounts") {
  NEED_CONTAINERD();
  sandbox.dns = {{"10.0.0.10"}, {"a.test", "b.test"}, {"ndots:5"}};
  container.environment = {{"TEXT", "two words; $(and) more"}};
  container.working_dir = "/bin";
  container.mounts.push_back({temp.path(), "/sealed", true});
  CHECK(Output("echo \"$TEXT\"; pwd; hostname; sort /etc/resolv.conf; touch /sealed/x") ==
        "two words; $(and) more\n/bin\nweb\n"
        "nameserver 10.0.0.10\noptions ndots:5\nsearch a.test b.test\n"
        "touch: /sealed/x: Read-only file system\n");
}

TEST_CASE_METHOD(Containerd, "a container is confined as asked, and by default") {
  NEED_CONTAINERD();
  CHECK(Output("echo $$; grep -c -e ' /proc/sys proc ro' -e ' /proc/keys ' /proc/mounts") ==
        "1\n2\n");

  container.security = {.read_only_root = true,
                        .no_new_privileges = true,
                        .add_capabilities = {"CHOWN"},
                        .drop_capabilities = {"ALL"},
                        .default_seccomp = true};
  CHECK(Output("grep -e CapEff -e NoNewPrivs -e Seccomp: /proc/self/status; touch /x") ==
        "CapEff:\t0000000000000001\nNoNewPrivs:\t1\nSeccomp:\t2\n"
        "touch: /x: Read-only file system\n");

  std::filesystem::permissions(temp.path(), std::filesystem::perms::all);
  container.security = {.user = 1000, .group = 2000, .supplemental_groups = {3000}};
  CHECK(Output("id -u; id -G") == "1000\n2000 3000\n");
}

TEST_CASE_METHOD(Containerd, "a container gets its limits") {
  NEED_CONTAINERD();
  container.resources = {.cpu_limit_millis = 500, .memory_limit_bytes = 64 << 20};
  CHECK_THAT(Output("cd /sys/fs/cgroup; cat memory/memory.limit_in_bytes memory.max "
                    "cpu/cpu.cfs_quota_us cpu.max 2>/dev/null"),
             StartsWith("67108864\n50000"));
}

// Hidden: it needs the lab that KEELSON_CRI_SYSTEMD asks for.
TEST_CASE_METHOD(Containerd, "where systemd keeps the control groups, containers go in a slice",
                 "[.systemd]") {
  NEED_CONTAINERD();
  const auto [parent, slice] =
      GENERATE(table<std::string, std::string>({{"", "/system.slice/"},
                                                {"/pods/web-1", "/pods.slice/pods-web_1.slice/"},
                                                {"own.slice", "/own.slice/"}}));
  runtime = Connect("node-a", parent);
  Start("sleep inf");
  const std::string scope = slice + "cri-containerd-" + Latest().id + ".scope";
  const std::filesystem::path root = "/sys/fs/cgroup";
  CHECK((exists(root / ("." + scope)) || exists(root / ("systemd" + scope))));
}

TEST_CASE_METHOD(Containerd, "a sandbox on the host's network shares it, and has no address") {
  NEED_CONTAINERD();
  sandbox.hostname = "";
  sandbox.host_network = true;
  CHECK(Output("readlink /proc/self/ns/net") ==
        std::filesystem::read_symlink("/proc/self/ns/net").string() + "\n");
  CHECK(Pod().sandboxes.at(0).ips.empty());
}

TEST_CASE_METHOD(Containerd, "a container that cannot start has exited, and says why") {
  NEED_CONTAINERD();
  container.command = {"/absent"};
  CHECK_FALSE(runtime->StartContainer(ctx, Create("")).ok());
  CHECK(Latest().phase == Phase::kExited);
  CHECK(Latest().message.find("/absent") != std::string::npos);
}

TEST_CASE_METHOD(Containerd, "a stop signals and returns, and one with no grace kills") {
  NEED_CONTAINERD();
  Start(
      "trap 'echo term >/shared/state' TERM; echo up >/shared/state; while :; do sleep 0.1; done");
  Await([&] { return Read("state") == "up\n"; });
  REQUIRE_OK(runtime->StopContainer(ctx, Latest().id, absl::Hours(1)));
  Await([&] { return Read("state") == "term\n"; });
  REQUIRE_OK(runtime->StopContainer(ctx, Latest().id, absl::Hours(1)));
  CHECK(Latest().phase == Phase::kRunning);
  REQUIRE_OK(runtime->StopContainer(ctx, Latest().id, absl::ZeroDuration()));
  CHECK(Exited().exit_code == 137);
}

TEST_CASE_METHOD(Containerd,
                 "pods are shown to their owner alone, even after containerd restarts") {
  NEED_CONTAINERD();
  Start("sleep inf");
  const std::string id = Latest().id;
  Lab("stop");
  CHECK(absl::IsUnavailable(runtime->ListPods(ctx).status()));
  Lab("start");
  Await([&] { return runtime->Info(ctx).ok(); });

  const PodState pod = Ok(Connect("node-a")->ListPods(ctx)).at(0);
  CHECK(pod.pod.namespace_ + "/" + pod.pod.name == "shop/web");
  CHECK(pod.containers.at(0).id == id);
  CHECK(pod.containers.at(0).phase == Phase::kRunning);
  CHECK(Ok(Connect("node-b")->ListPods(ctx)).empty());
}

TEST_CASE_METHOD(Containerd, "the sandbox's image and those of others' containers are pinned") {
  NEED_CONTAINERD();
  const auto pinned = [&](const std::string& owner, const std::string& name) {
    const std::vector<Image> images = Ok(Connect(owner)->ListImages(ctx));
    const auto image = std::ranges::find(images, Ok(runtime->FindImage(ctx, name)).id, &Image::id);
    REQUIRE(image != images.end());
    return image->pinned;
  };
  CHECK(pinned("node-a", "localhost/sandbox"));
  Create("true");
  CHECK_FALSE(pinned("node-a", container.image));
  CHECK(pinned("node-b", container.image));
}

TEST_CASE_METHOD(Containerd, "an image is found until it is removed, and a failed pull says why") {
  NEED_CONTAINERD();
  Lab("load spare");
  const Image image = Ok(runtime->FindImage(ctx, "localhost/spare"));
  CHECK(image.names.at(0) == "localhost/spare:latest");
  CHECK(image.size_bytes > 0);
  REQUIRE_OK(runtime->RemoveImage(ctx, image.id));
  CHECK(absl::IsNotFound(runtime->FindImage(ctx, "localhost/spare").status()));
  CHECK_OK(runtime->RemoveImage(ctx, image.id));
  CHECK_THAT(test::MessageOf(runtime->PullImage(ctx, "127.0.0.1:1/spare")),
             EndsWith("connection refused"));
}

}  // namespace
}  // namespace keelson::node
