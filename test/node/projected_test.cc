// SPDX-License-Identifier: Apache-2.0
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/escaping.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/meta/quantity.h"
#include "node/own_mounts.h"
#include "node/rig.h"
#include "support/temp_dir.h"

namespace keelson::node::rig {
namespace {

namespace fs = std::filesystem;

std::string TextOf(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

int PermissionsOf(const fs::path& path) { return static_cast<int>(fs::status(path).permissions()); }

// Make it where the mounts are the thread's own.
struct ProjectedRig : Rig {
  explicit ProjectedRig(fs::path directory) : Rig(0), root(std::move(directory)) {
    Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: default}}");
    Start();
  }

  void Start() { agent = StartAgent(node, {.volumes = {MakeProjectedPlugin(root)}}); }
  void SetMap(const std::string& contents) const {
    Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: default}, " + contents +
          "}");
  }
  // The volume is named v.
  void AddWith(const std::string& source,
               const std::string& mounts = "{name: v, mountPath: /v}") const {
    AddPod("p",
           "serviceAccountName: robot, automountServiceAccountToken: false, volumes: [{name: v, " +
               source +
               "}], containers: [{name: c, image: app, resources: {limits: {memory: 2Mi}}, "
               "env: [{name: DIR, value: d}], volumeMounts: [" +
               mounts + "]}]");
  }
  fs::path Mounted(std::size_t index = 0) const {
    AwaitPhase("p", "Running");
    REQUIRE_OK(Settle());
    const Mount mount = Ok(node->ConfigOf({"default", "p"}, "c")).mounts.at(index);
    CHECK(mount.read_only);
    return mount.host_path;
  }

  const fs::path root;
  const std::shared_ptr<SeemsReal> node = std::make_shared<SeemsReal>(*this);
  std::jthread agent;
};

bool WithProjectedRig(void (*body)(ProjectedRig&)) {
  const test::TempDir temp;
  return WithOwnMounts([&] {
    ProjectedRig rig(temp / "root");
    body(rig);
  });
}

TEST_CASE("a ConfigMap's volume waits for it, and follows it in one step") {
  const bool allowed = WithProjectedRig([](ProjectedRig& rig) {
    rig.AddWith("configMap: {name: m, defaultMode: 288}");
    CHECK_THAT(rig.AwaitEvent("p", "FailedMount").message(), test::Contains("\"m\" not found"));
    rig.SetMap("data: {a: one, old: x}, binaryData: {b: AAE=}");
    rig.Advance(absl::Seconds(1));
    const fs::path volume = rig.Mounted();
    CHECK(TextOf(volume / "b") == std::string("\0\1", 2));
    CHECK(PermissionsOf(volume / "a") == 0440);
    CHECK(fs::read_symlink(volume / "a") == "..data/a");
    const fs::path first = fs::canonical(volume / "..data");
    rig.After(120, "p");
    CHECK(fs::canonical(volume / "..data") == first);

    rig.SetMap("data: {a: two}");
    rig.After(60, "p");
    CHECK(TextOf(volume / "a") == "two");
    CHECK_FALSE((fs::exists(first) || fs::is_symlink(volume / "old")));

    REQUIRE_OK(Api<core::v1::ConfigMap>(rig.client(), "default").Delete(rig.context(), "m"));
    CHECK(IsReady(rig.After(60, "p")));
    CHECK(TextOf(volume / "a") == "two");
  });
  if (!allowed) SKIP_TEST("it takes the privilege to mount");
}

TEST_CASE("a Secret's volume is in memory, private, and goes with the pod after a restart") {
  const bool allowed = WithProjectedRig([](ProjectedRig& rig) {
    rig.Create<core::v1::Secret>("{metadata: {name: s}, stringData: {a: hush, b: other}}");
    rig.AddWith(R"(secret: {secretName: s, optional: true,
                            items: [{key: a, path: ./d/a, mode: 256}, {key: absent, path: x}]})");
    const fs::path volume = rig.Mounted();
    CHECK(TextOf(volume / "d/a") == "hush");
    CHECK(PermissionsOf(volume / "d/a") == 0400);
    CHECK_FALSE((fs::exists(volume / "b") || fs::exists(volume / "x")));
    struct statfs facts{};
    REQUIRE(::statfs(volume.c_str(), &facts) == 0);
    CHECK(facts.f_type == TMPFS_MAGIC);
    CHECK(PermissionsOf(volume.parent_path()) == 0700);

    rig.agent = {};
    REQUIRE_OK(rig.pods().Delete(rig.context(), "p", {.grace_period = absl::ZeroDuration()}));
    rig.Start();
    rig.Eventually([&] { return fs::is_empty(rig.root / "projected"); });
  });
  if (!allowed) SKIP_TEST("it takes the privilege to mount");
}

TEST_CASE("a projected volume has the pod's facts and a token that is bound and renewed") {
  const bool allowed = WithProjectedRig([](ProjectedRig& rig) {
    rig.AddWith(R"(projected: {sources: [
        {serviceAccountToken: {path: token, expirationSeconds: 600}},
        {configMap: {name: absent, optional: true}},
        {downwardAPI: {items: [
          {path: name, fieldRef: {fieldPath: metadata.name}},
          {path: notes, fieldRef: {fieldPath: metadata.annotations}},
          {path: memory, resourceFieldRef: {containerName: c, resource: limits.memory, divisor: 1Mi}}]}}]})");
    const fs::path volume = rig.Mounted();
    CHECK(TextOf(volume / "name") + TextOf(volume / "memory") == "p2");
    rig.Annotate("p", "b", "say \"hi\"\n");
    rig.Annotate("p", "a", "1");
    CHECK(TextOf(volume / "notes") == "a=\"1\"\nb=\"say \\\"hi\\\"\\n\"");

    const std::string first = TextOf(volume / "token");
    const std::size_t dot = first.find('.') + 1;
    std::string claims;
    REQUIRE(absl::WebSafeBase64Unescape(first.substr(dot, first.rfind('.') - dot), &claims));
    CHECK_THAT(claims, test::Contains(rig.Settled("p").metadata().uid()));
    CHECK_THAT(claims, test::Contains("system:serviceaccount:default:robot"));
    rig.After(479, "p");
    CHECK(TextOf(volume / "token") == first);
    rig.After(1, "p");
    const std::string second = TextOf(volume / "token");
    CHECK(second != first);

    rig.agent = {};
    rig.Advance(absl::Hours(1));
    rig.Start();
    rig.Eventually([&] { return TextOf(volume / "token") != second; });
  });
  if (!allowed) SKIP_TEST("it takes the privilege to mount");
}

TEST_CASE("a subPath stays as it was, and a nested mount has its place") {
  const bool allowed = WithProjectedRig([](ProjectedRig& rig) {
    rig.SetMap("data: {a: one}");
    rig.AddWith("configMap: {name: m, items: [{key: a, path: d/a}]}",
                R"yaml({name: v, mountPath: /v}, {name: v, mountPath: /f, subPath: d/a},
                   {name: v, mountPath: /v/in/ner, subPathExpr: '$(DIR)'},
                   {name: v, mountPath: /n, subPath: absent})yaml");
    CHECK(fs::is_empty(rig.Mounted(3)));
    rig.SetMap("data: {a: two}");
    rig.After(60, "p");
    CHECK(TextOf(rig.Mounted(0) / "d/a") == "two");
    CHECK(fs::is_directory(rig.Mounted(0) / "in/ner"));
    CHECK(TextOf(rig.Mounted(1)) == "one");
    CHECK(TextOf(rig.Mounted(2) / "a") == "one");
  });
  if (!allowed) SKIP_TEST("it takes the privilege to mount");
}

TEST_CASE("no path leads out of a projected volume, even if the server let it through") {
  const Rig rig(0);
  const test::TempDir temp;
  const auto plugin = MakeProjectedPlugin(temp / "root");
  rig.Create<core::v1::ConfigMap>("{metadata: {name: m}, data: {a: one}}");
  Pod pod = FromYaml<Pod>(R"({metadata: {namespace: default, uid: u}, spec: {volumes: [
      {name: v, configMap: {name: m, items: [{key: a, path: a}]}}]}})")
                .value();
  core::v1::KeyToPath& item = *pod.mutable_spec()
                                   ->mutable_volumes(0)
                                   ->mutable_volume_source()
                                   ->mutable_config_map()
                                   ->mutable_items(0);
  const std::map<std::string, Quantity> allocatable;
  const VolumeRequest request{pod, pod.spec().volumes(0), rig.client(), allocatable};
  for (const std::string path : {"../x", "a/../../x", "..data", "./..data/x"}) {
    CAPTURE(path);
    item.set_path(path);
    CHECK(absl::IsInvalidArgument(plugin->Prepare(rig.context(), request).status()));
    CHECK(absl::IsInvalidArgument(
        plugin->SetUpSubPath(rig.context(), request, path, "c.0").status()));
  }
  item.set_path(temp / "outside");
  CHECK(absl::IsInvalidArgument(plugin->Prepare(rig.context(), request).status()));
  item.set_key("absent");
  CHECK(plugin->Prepare(rig.context(), request).status().message() ==
        "ConfigMap \"m\" has no key \"absent\"");
  CHECK(fs::is_empty(temp.path()));
}

}  // namespace
}  // namespace keelson::node::rig
