// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/env.h"

#include <fstream>
#include <future>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/client/config.h"
#include "keelson/meta/time.h"
#include "keelson/testing/matchers.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::testing {
namespace {

using core::v1::ConfigMap;
using test::MessageOf;
using test::Ok;

const GroupVersionKind kMouse{"example.com", "v1", "Mouse"};
constexpr const char* kMice = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mice.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: mice, kind: Mouse}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
)";
constexpr const char* kOneMouse = "{apiVersion: example.com/v1, kind: Mouse, metadata: {name: m}}";

ConfigMap MapNamed(const std::string& name) {
  ConfigMap map;
  map.mutable_metadata()->set_name(name);
  return map;
}

absl::Status SetOwner(ConfigMap& map) {
  (*map.mutable_data())["owner"] = "me";
  return absl::OkStatus();
}

TEST_CASE("an Env runs a controller, and awaits what it does") {
  Env env;
  env.Start(Controller<ConfigMap>(
      "owners", {},
      [maps = Api<ConfigMap>(env.client(), "default")](
          const Context& ctx, const ConfigMap& map) -> absl::StatusOr<Next> {
        KEELSON_RETURN_IF_ERROR(maps.Modify(ctx, map.metadata().name(), SetOwner).status());
        return Next::OnChange();
      }));
  env.Create<ConfigMap>("{metadata: {name: a}}");
  CHECK_OK(env.Await<ConfigMap>({"default", "a"},
                                [](const ConfigMap& map) { return map.data().contains("owner"); }));
}

TEST_CASE("a wait that fails shows the last state seen") {
  const Env patient;
  patient.Create<ConfigMap>("{metadata: {name: a}, data: {color: green}}");
  const Env env({.timeout = absl::Seconds(2)});
  env.Restore(patient.TakeSnapshot());
  const absl::Status status = env.AwaitGone<ConfigMap>({"default", "a"});
  CHECK(absl::IsDeadlineExceeded(status));
  CHECK_THAT(MessageOf(status), test::Contains("color: green"));
  CHECK_THAT(env.Await<ConfigMap>({"", "a"}).status(), HasReason(Reason::kBadRequest));
}

TEST_CASE("a wait that fails shows the reconciler's last errors") {
  std::promise<void> logged;
  std::once_flag once;
  const auto sink = [&](const LogRecord& record) {
    if (record.fields.size() == 3) std::call_once(once, [&] { logged.set_value(); });
  };
  Env env({.timeout = absl::Seconds(2), .logger = Logger(sink, LogLevel::kWarning)});
  env.Start(Controller<ConfigMap>("failing", {}, [](const Context&, const ConfigMap&) {
    return absl::DataLossError("out of ink");
  }));
  env.Create<ConfigMap>("{metadata: {name: a}}");
  REQUIRE(logged.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready);

  CHECK_THAT(MessageOf(env.Await<ConfigMap>({"default", "never"})),
             test::Contains("queue=failing key=default/a error=out of ink"));
}

TEST_CASE("a step of the clock right after a failure's effects brings the retry") {
  Env env({.manual_clock = true});
  const Api<ConfigMap> maps(env.client(), "default");
  env.Start(Controller<ConfigMap>(
      "owners", {}, [maps](const Context& ctx, const ConfigMap& map) -> absl::StatusOr<Next> {
        const absl::Status written = maps.Modify(ctx, map.metadata().name(), SetOwner).status();
        ctx.Sleep(absl::Milliseconds(20)).IgnoreError();  // Work that outlasts its effects.
        KEELSON_RETURN_IF_ERROR(written);
        return Next::OnChange();
      }));
  env.traffic().Fail({.verb = "update"}, InternalError("no"));
  env.Create<ConfigMap>("{metadata: {name: a}}");
  REQUIRE_OK(env.traffic().AwaitRequests(env.context(), {.verb = "update"}));

  env.Advance(absl::Seconds(1));
  CHECK_OK(env.Await<ConfigMap>({"default", "a"},
                                [](const ConfigMap& map) { return map.data().contains("owner"); }));
}

TEST_CASE("a mistake in setting up throws, and names its cause") {
  const Env env;
  CHECK_THROWS_WITH(env.Create<ConfigMap>("{metadata: {name: a}, dada: {}}"),
                    test::Contains("dada"));
  CHECK_THROWS_WITH(env.Create<ConfigMap>("{metadata: {name: A}}"),
                    test::Contains("metadata.name"));
  CHECK_THROWS_WITH(env.Advance(absl::Seconds(1)), test::Contains("manual_clock"));
  CHECK_THROWS_WITH(Env({.manifests = {"/absent/crds"}}), test::Contains("/absent/crds"));
  CHECK_THAT(Api<ConfigMap>(env.client(), "default").Create(env.context(), MapNamed("A")).status(),
             HasCause("metadata.name"));
}

TEST_CASE("CRD files are served from the start, and garbage is collected") {
  const test::TempDir dir;
  std::ofstream(dir / "mice.yaml") << kMice;
  const Env env({.manifests = {dir.path()}});
  env.Create<core::v1::Namespace>("{metadata: {name: cage}}");
  env.Apply("{apiVersion: example.com/v1, kind: Mouse, metadata: {name: m, namespace: cage}}");
  REQUIRE_OK(env.Await(kMouse, {"cage", "m"}));

  REQUIRE_OK(Api<core::v1::Namespace>(env.client()).Delete(env.context(), "cage"));
  CHECK_OK(env.AwaitGone(kMouse, {"cage", "m"}));
  CHECK_OK(env.AwaitGone<core::v1::Namespace>({"", "cage"}));
}

TEST_CASE("a manual clock gives the timestamps and the expiries") {
  const Env env({.manual_clock = true});
  const auto event = env.Create<core::v1::Event>(
      "{metadata: {name: e}, involvedObject: {kind: Pod, namespace: default, name: p}}");
  CHECK(ToTime(event.metadata().creation_timestamp()) == env.clock()->Now());
  env.Advance(absl::Hours(2));
  CHECK_OK(env.AwaitGone<core::v1::Event>({"default", "e"}));
}

TEST_CASE("a restore undoes creations, changes and deletions, of definitions too") {
  const Env env;
  const Context ctx = env.context();
  const Api<ConfigMap> maps(env.client(), "default");
  const Snapshot empty = env.TakeSnapshot();
  const ConfigMap deleted = env.Create<ConfigMap>("{metadata: {name: deleted}}");
  env.Create<ConfigMap>("{metadata: {name: changed}}");
  env.Apply(kMice);
  env.Apply(kOneMouse);
  const Snapshot full = env.TakeSnapshot();
  REQUIRE_OK(maps.Delete(ctx, "deleted"));
  REQUIRE_OK(maps.Modify(ctx, "changed", SetOwner));
  env.Create<ConfigMap>("{metadata: {name: created}}");

  env.Restore(full);
  CHECK(Ok(maps.Get(ctx, "deleted")).metadata().uid() == deleted.metadata().uid());
  CHECK(Ok(maps.Get(ctx, "changed")).data().empty());
  CHECK_THAT(maps.Get(ctx, "created").status(), HasReason(Reason::kNotFound));
  env.Restore(empty);
  CHECK_THAT(env.Await(kMouse, {"default", "m"}).status(), HasReason(Reason::kNotFound));
  env.Restore(full);
  CHECK_OK(env.Await(kMouse, {"default", "m"}));
}

TEST_CASE("a client acts as its user") {
  const Env env;
  const Api<ConfigMap> maps(env.ClientAs({.name = "ann"}), "default");
  CHECK_THAT(maps.List(env.context()).status(), HasReason(Reason::kForbidden));
  env.Apply(R"({apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a},
                roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: ann}]})");
  CHECK_THAT(maps.List(env.context()).status(), IsOk());
}

TEST_CASE("a fault hits just the requests that it names, and all are recorded") {
  const Env env;
  const Context ctx = env.context();
  const Api<ConfigMap> maps(env.client(), "default");
  env.Create<ConfigMap>("{metadata: {name: a}}");
  env.traffic().Fail({.verb = "get", .name = "a"}, MakeError(Reason::kForbidden, "no"), {.nth = 2});
  CHECK_OK(maps.Get(ctx, "a"));
  CHECK_OK(maps.List(ctx));
  CHECK_THAT(maps.Get(ctx, "a").status(), HasReason(Reason::kForbidden));
  CHECK_OK(maps.Get(ctx, "a"));

  env.traffic().Conflict({.verb = "update", .resource = "configmaps"}, {.times = 2});
  CHECK_OK(maps.Modify(ctx, "a", SetOwner));
  std::vector<int> codes;
  for (const RecordedRequest& request : env.traffic().Requests({.verb = "update"})) {
    codes.push_back(request.status);
  }
  CHECK(codes == std::vector{409, 409, 200});
  CHECK(env.traffic().Requests({.verb = "create"}).empty());
}

TEST_CASE("a write whose reply is lost happens once, and is reported as unknown") {
  const Env env;
  const Api<ConfigMap> maps(env.client(), "default");
  env.traffic().LoseReply({.verb = "create"});
  CHECK(absl::IsUnknown(maps.Create(env.context(), MapNamed("a")).status()));
  CHECK_OK(maps.Get(env.context(), "a"));
  CHECK(env.traffic().Requests({.verb = "create"}).size() == 1);
}

TEST_CASE("a delayed request waits for the clock") {
  const Env env({.manual_clock = true});
  const Api<ConfigMap> maps(env.client(), "default");
  env.traffic().Delay({.verb = "create"}, absl::Minutes(1));
  auto created =
      std::async(std::launch::async, [&] { return maps.Create(env.context(), MapNamed("a")); });
  REQUIRE_OK(env.traffic().AwaitRequests(env.context(), {.verb = "create"}));
  CHECK_THAT(maps.Get(env.context(), "a").status(), HasReason(Reason::kNotFound));
  env.Advance(absl::Minutes(1));
  CHECK_OK(created.get());
}

TEST_CASE("a watch can be paused, and then resumed, dropped or expired") {
  const Env env;
  const Context ctx = env.context();
  Watch<ConfigMap> watch = Ok(Api<ConfigMap>(env.client(), "default").Watch(ctx));
  env.traffic().PauseWatches({.resource = "configmaps"});
  env.Create<ConfigMap>("{metadata: {name: a}}");

  SECTION("paused") {
    CHECK(absl::IsDeadlineExceeded(watch.Next(ctx.WithTimeout(absl::Milliseconds(20))).status()));
  }
  SECTION("resumed") {
    env.traffic().ResumeWatches();
    CHECK(Ok(watch.Next(ctx)).value().object.metadata().name() == "a");
  }
  SECTION("dropped") {
    env.traffic().DropWatches();
    CHECK(absl::IsUnavailable(watch.Next(ctx).status()));
  }
  SECTION("expired") {
    env.traffic().ExpireWatches();
    CHECK(IsExpired(watch.Next(ctx).status()));
  }
}

TEST_CASE("a port serves other programs, through the same faults") {
  const test::TempDir dir;
  Env env;
  env.Listen(dir / "config");
  const Api<ConfigMap> maps(Client(Ok(Connect(Ok(LoadKubeconfig(dir / "config"))))), "default");
  env.traffic().LoseReply({.verb = "create"});
  CHECK(absl::IsUnknown(maps.Create(env.context(), MapNamed("a")).status()));
  CHECK_OK(env.Await<ConfigMap>({"default", "a"}));
}

TEST_CASE("a hundred Envs live at once and share nothing") {
  std::vector<Env> envs(100);
  for (const Env& env : envs) env.Create<ConfigMap>("{metadata: {name: same}}");
  for (const Env& env : envs) {
    CHECK(Ok(Api<ConfigMap>(env.client(), "default").List(env.context())).items.size() == 1);
  }
}

}  // namespace
}  // namespace keelson::testing
