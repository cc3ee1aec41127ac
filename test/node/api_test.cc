// SPDX-License-Identifier: Apache-2.0
//
// A pod's log, exec, attach and portforward, from the server to a node in the same process.
#include "keelson/node/api.h"

#include <optional>

#include "keelson/base/json.h"
#include "keelson/client/remote_pod.h"
#include "keelson/client/request.h"
#include "keelson/runtime/codec.h"
#include "keelson/storage/memory.h"
#include "node/toy_runtime.h"

namespace keelson::test {
namespace {

const ObjectKey kToyPod = {"default", "db-0"};

// The code, and the body or the error's message.
std::string AnswerTo(const Client& client, const std::string& below_pods,
                     const char* method = "GET") {
  const http::Target target =
      Ok(http::Target::Parse("/api/v1/namespaces/default/pods/" + below_pods));
  RequestBuilder request(client, method);
  request.AbsPath(target.path).MaxRetries(0);
  for (const auto& [name, value] : target.query) request.Param(name, value);
  const absl::StatusOr<ApiReply> reply = request.Do(TestContext());
  return reply.ok() ? Cat(reply->status, " ", reply->body)
                    : Cat(ToApiStatus(reply.status()).code(), " ", reply.status().message());
}

TEST_CASE("a request for a log or a stream that cannot be served gets Kubernetes' error") {
  const ToyCluster cluster;
  cluster.Apply(R"(
{apiVersion: v1, kind: Pod, metadata: {name: one}, spec: {containers: [{name: a, image: i}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: two},
 spec: {initContainers: [{name: i, image: i}], containers: [{name: a, image: i}, {name: b, image: i}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: lost}, spec: {nodeName: none, containers: [{name: a, image: i}]}})");
  const std::pair<const char*, const char*> cases[] = {
      {"one/log", "204 "},
      {"two/log?container=i", "204 "},
      {"two/log", "400 a container name must be specified for pod two, choose one of: [i a b]"},
      {"two/attach?container=x", "400 container x is not valid for pod two"},
      {"none/log", R"(404 pods "none" not found)"},
      {"lost/log", R"(404 nodes "none" not found)"},
      {"one/exec", "400 pod one does not have a host assigned"},
      {"one/portforward?ports=1,2", "400 pod one does not have a host assigned"},
      {"one/portforward?ports=70000", R"(400 ports must be port numbers, not "70000")"},
      {"one/log?tailLines=x", R"(400 tailLines must be an integer, not "x")"},
      {"none/log?tailLines=-1&limitBytes=0&sinceSeconds=0",
       R"(422 PodLogOptions "none" is invalid: [tailLines: Invalid value: -1: must be greater than )"
       "or equal to 0, limitBytes: Invalid value: 0: must be greater than 0, sinceSeconds: Invalid "
       "value: 0: must be greater than 0]"},
      {"one/log?sinceSeconds=1&sinceTime=2020-01-01T00:00:00Z",
       R"(422 PodLogOptions "one" is invalid: []: Forbidden: at most one of `sinceTime` or )"
       "`sinceSeconds` may be specified"},
      {"one/log?stream=Stdout",
       R"(422 PodLogOptions "one" is invalid: stream: Forbidden: may not be specified)"},
      {"db-0/log/more", "404 the server could not find the requested resource"},
      {"db-0/exec?command=cat&stdout=1", "400 Upgrade request required"},
      {"db-0/log?timeout=x&limitBytes=4", "200 tail"}};
  for (const auto& [path, answer] : cases) {
    CAPTURE(path);
    CHECK(AnswerTo(cluster.client(), path) == answer);
  }
  CHECK(AnswerTo(cluster.client(), "one/log?sinceTime=x").starts_with("400 "));
  CHECK(AnswerTo(cluster.client(), "db-0/log", "POST").starts_with("405 "));
  CHECK(AnswerTo(cluster.client(), "db-0/exec", "PUT").starts_with("405 "));
}

TEST_CASE("a container that has not run has no log, and one that has ended takes no command") {
  const ToyCluster cluster;
  const Context ctx = cluster.context();
  cluster.toy().Script("absent", {.pull_error = absl::NotFoundError("no such image")});
  cluster.Create<core::v1::Pod>(
      "{metadata: {name: stuck}, spec: {nodeName: node-0, containers: [{name: c, image: "
      "absent}]}}");
  REQUIRE_OK(cluster.Settle());
  const RemotePod stuck(cluster.client(), {"default", "stuck"});
  CHECK(AnswerTo(cluster.client(), "stuck/log")
            .starts_with(R"(400 container "c" in pod "stuck" is waiting to start: )"));
  CHECK_THAT(MessageOf(stuck.Exec(ctx, {"cat"})), Contains(R"(container not found ("c"))"));

  const RemotePod pod(cluster.client(), kToyPod);
  CHECK(IsBadRequest(pod.Logs(ctx, {.previous = true}).status()));
  for (int exits = 0; exits < 2; ++exits) {
    REQUIRE_OK(cluster.toy().Exit(kToyPod, "db", 1));
    REQUIRE_OK(cluster.Settle());
    CHECK_OK(pod.Logs(ctx, {.previous = true}));
  }
  CHECK_OK(pod.Logs(ctx));  // It is backing off, so that is of its last run too.
  CHECK_THAT(MessageOf(pod.Exec(ctx, {"cat"})), Contains(R"(container not found ("db"))"));
}

TEST_CASE("a log's start in seconds goes by the injected clock") {
  const ToyCluster cluster;
  cluster.Advance(absl::Seconds(5));
  CHECK(Ok(RemotePod(cluster.client(), kToyPod)
               .Logs(cluster.context(), {.since = absl::Seconds(60)})) ==
        Cat("tail=-1 since=", absl::ToUnixSeconds(cluster.clock()->Now()) - 60, "\n"));
}

TEST_CASE("a status that names another pod's container does not give its log") {
  const ToyCluster cluster;
  const Context ctx = cluster.context();
  const std::string theirs =
      cluster.RunPod("other", "node-0").status().container_statuses(0).container_id();
  core::v1::Pod own = Ok(Api<core::v1::Pod>(cluster.client(), "default").Get(ctx, "db-0"));
  own.mutable_status()->mutable_container_statuses(0)->set_container_id(theirs);
  // The node is shown the forged pod, which its agent would put right at once.
  struct Forger final : http::Handler {
    http::Response Handle(const Context& /*ctx*/, http::Request request) override {
      return {.headers = {{"Content-Type", "application/json"}},
              .body = request.method == "GET" ? pod : R"({"apiVersion": "authorization.k8s.io/v1",
                  "kind": "SubjectAccessReview", "status": {"allowed": true}})"};
    }
    std::string pod;
  };
  const auto forger = std::make_shared<Forger>();
  forger->pod = Ok(Encode(Object(own), Format::kJson));
  node::NodeApi api(Client(http::MakeInProcessTransport(forger)), "node-0",
                    {std::shared_ptr<int>(), &cluster.toy()});
  const http::Response answer = api.Handle(ctx, {.target = "/containerLogs/default/db-0/db",
                                                 .caller = std::make_shared<User>(User{"u"})});
  CHECK(answer.status == 400);
  CHECK(answer.body == "unable to retrieve container logs for " + theirs);
}

TEST_CASE("the server lets a caller have only the subresources that its roles name") {
  const ToyCluster cluster;
  const Context ctx = cluster.context();
  cluster.Apply(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: logs},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: logs}, subjects: [{kind: User, name: ann}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: logs},
 rules: [{apiGroups: [""], resources: [pods, pods/log], verbs: [get]}]})");
  const Client ann = cluster.ClientAs({.name = "ann"});
  const RemotePod pod(ann, kToyPod);
  CHECK_OK(pod.Logs(ctx));
  CHECK_THAT(MessageOf(pod.Exec(ctx, {"exit", "0"})),
             Contains(R"(cannot get resource "pods/exec")"));
  CHECK_THAT(AnswerTo(ann, "db-0/exec", "POST"), Contains(R"(cannot create resource "pods/exec")"));
  CHECK(IsForbidden(pod.Attach(ctx).status()));
  CHECK(IsForbidden(pod.ConnectToPort(ctx, 80).status()));
  CHECK(IsForbidden(RemotePod(cluster.ClientAs({.name = "bob"}), kToyPod).Logs(ctx).status()));
}

TEST_CASE("a node in the server's own process authorizes it too") {
  struct AllButTheServer final : Authorizer {
    Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
      const bool refused = user.name == "kube-apiserver-kubelet-client" &&
                           access.name == "node-0" && access.resource.resource == "nodes" &&
                           access.subresource == "proxy";
      return {refused ? Decision::kDeny : Decision::kAllow};
    }
  };
  const ToyCluster cluster([](ControlPlaneOptions& plane) {
    plane.server.api.authorizer = std::make_shared<AllButTheServer>();
  });
  CHECK(AnswerTo(cluster.client(), "db-0/log") ==
        R"(403 node "node-0" refused: Forbidden (user=kube-apiserver-kubelet-client, verb=get, )"
        "resource=nodes, subresource(s)=[proxy])");
}

TEST_CASE("admission sees a connection's options, and may change or refuse them") {
  struct Warden final : Admission {
    absl::Status MutateConnect(const AdmissionRequest& /*request*/, Value& options) override {
      if (Value* command = options.Find("command")) command->mutable_array().emplace_back("added");
      return absl::OkStatus();
    }
    absl::Status ValidateConnect(const AdmissionRequest& request, const Value& options) override {
      if (request.subresource == "exec") return absl::OkStatus();
      return ForbiddenError(request.resource, request.call.name, ToJson(options));
    }
  };
  const ToyCluster cluster([](ControlPlaneOptions& plane) {
    plane.server.api.admission.push_back(std::make_shared<Warden>());
  });
  const Context ctx = cluster.context();
  const RemotePod pod(cluster.client(), kToyPod);
  CHECK(Ok(pod.Exec(ctx, {"exit", "0"})).out == "<added>");
  CHECK_OK(pod.Logs(ctx));
  CHECK_THAT(MessageOf(pod.ConnectToPort(ctx, 80)),
             Contains(R"({"apiVersion":"v1","kind":"PodPortForwardOptions","ports":[80]})"));
  CHECK_THAT(MessageOf(pod.Attach(ctx, {.container = "db", .input = true})),
             Contains(R"({"apiVersion":"v1","container":"db","kind":"PodAttachOptions",)"
                      R"("stderr":true,"stdin":true,"stdout":true})"));
}

TEST_CASE("a policy can refuse a command") {
  const ToyCluster cluster;
  cluster.Apply(R"(
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: no-cat},
 spec: {validations: [{expression: "object.command[0] != 'cat'"}], matchConstraints: {resourceRules: [
   {apiGroups: [""], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec]}]}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding,
 metadata: {name: no-cat}, spec: {policyName: no-cat, validationActions: [Deny]}})");
  const RemotePod pod(cluster.client(), kToyPod);
  CHECK_THAT(MessageOf(pod.Exec(cluster.context(), {"cat"})), Contains("'no-cat'"));
  CHECK_OK(pod.Exec(cluster.context(), {"exit", "0"}));
}

TEST_CASE("discovery and OpenAPI show the four subresources") {
  const testing::Env env({.controllers = false});
  const auto document = [&](const char* path) {
    return Ok(
        ParseJson(Ok(RequestBuilder(env.client(), "GET").AbsPath(path).Do(env.context())).body));
  };
  const Value discovery = document("/api/v1");
  std::map<std::string, std::string> shown;
  for (const Value& one : discovery["resources"].as_array()) {
    shown[one["name"].as_string()] = one["kind"].as_string() + ToJson(one["verbs"]);
  }
  CHECK(shown["pods/log"] == R"(Pod["get"])");
  CHECK(shown["pods/exec"] == R"(PodExecOptions["create","get"])");
  CHECK(shown["pods/attach"] == R"(PodAttachOptions["create","get"])");
  CHECK(shown["pods/portforward"] == R"(PodPortForwardOptions["create","get"])");
  const Value paths = document("/openapi/v3/api/v1")["paths"];
  const std::string pod = "/api/v1/namespaces/{namespace}/pods/{name}/";
  CHECK(paths[pod + "log"]["get"]["operationId"] == Value("readCoreV1NamespacedPodLog"));
  CHECK(paths[pod + "exec"]["post"]["operationId"] == Value("connectCoreV1PostNamespacedPodExec"));
  CHECK_THAT(ToJson(paths[pod + "exec"]["parameters"]),
             Contains(R"({"in":"query","name":"tty","schema":{"type":"boolean"}})"));
}

TEST_CASE("nodes/proxy leads to the node's API, and to nothing else of a simulated node") {
  const ToyCluster cluster;
  const auto get = [&](const char* name, const char* path) {
    RequestBuilder request(cluster.client(), "GET");
    return request.Resource("nodes").Name(name).SubResource("proxy").Suffix(path).MaxRetries(0).Do(
        cluster.context());
  };
  CHECK(Ok(get("node-0", "healthz")).body == "ok");
  CHECK(Ok(get("node-0", "containerLogs/default/db-0/db")).body == "tail=-1 since=-1\n");
  CHECK(IsNotFound(get("node-0", "containerLogs/default/db-0/other").status()));
  CHECK(IsNotFound(get("node-0", "pods").status()));
  CHECK_THAT(MessageOf(get("node-0:9100", "metrics")), Contains("is simulated"));
}

TEST_CASE("a server that does not run a simulated node says so") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  const ToyCluster cluster([&](ControlPlaneOptions& plane) { plane.server.storage = storage; });
  const Server standby = Ok(
      CreateControlPlane({.server = {.storage = storage}, .nodes = Ok(node::SimulatedNodes(1))}));
  REQUIRE_OK(standby.WaitUntilReady(cluster.context()));
  CHECK(AnswerTo(Client(standby.Connect()), "db-0/log")
            .starts_with(R"(503 node "node-0" is simulated)"));
}

TEST_CASE("open streams are at rest, and end in the runtime when their caller hangs up") {
  const ToyCluster cluster;
  const Context ctx = cluster.context();
  const RemotePod pod(cluster.client(), kToyPod);
  {
    const LogStream log = Ok(pod.FollowLogs(ctx));
    const ExecSession waiting = Ok(pod.StartExec(ctx, {"wait"}));
    const PortStream port = Ok(pod.ConnectToPort(ctx, 80));
    const ExecSession flood = Ok(pod.StartExec(ctx, {"flood"}));
    REQUIRE_OK(cluster.Settle());
    CHECK(cluster.toy().calls_open == 4);
    CHECK(cluster.toy().carried > 0);
    CHECK(cluster.toy().carried < 256 << 10);  // Nobody reads it.
  }
  CHECK(cluster.toy().calls_open == 0);
}

TEST_CASE("input waits for a process that does not read") {
  const ToyCluster cluster;
  const RemotePod pod(cluster.client(), kToyPod);
  ExecSession session = Ok(pod.StartExec(cluster.context(), {"wait"}, {.input = true}));
  CHECK(absl::IsDeadlineExceeded(
      session.Write(Context().WithTimeout(absl::Milliseconds(200)), std::string(1 << 20, 'x'))));
}

TEST_CASE("what is sent to a port just before hanging up arrives") {
  const ToyCluster cluster;
  const Context ctx = cluster.context();
  REQUIRE_OK(
      Ok(RemotePod(cluster.client(), kToyPod).ConnectToPort(ctx, 80)).Write(ctx, "last words"));
  CHECK(cluster.toy().carried == 10);
}

TEST_CASE("a runtime that throws fails that command alone") {
  const ToyCluster cluster;
  const RemotePod pod(cluster.client(), kToyPod);
  CHECK_THAT(MessageOf(pod.Exec(cluster.context(), {"throw"})), Contains("threw an exception"));
  CHECK_OK(pod.Exec(cluster.context(), {"exit", "0"}));
}

TEST_CASE("no stream outlives its server, and none takes that for a success") {
  std::shared_ptr<ToyRuntime> runtime;
  std::optional<ToyCluster> cluster(std::in_place, [&](ControlPlaneOptions& plane) {
    runtime = std::static_pointer_cast<ToyRuntime>(plane.nodes[0].runtime);
  });
  const Context ctx = TestContext();
  const RemotePod pod(cluster->client(), kToyPod);
  LogStream log = Ok(pod.FollowLogs(ctx));
  ExecSession session = Ok(pod.StartExec(ctx, {"wait"}));
  PortStream port = Ok(pod.ConnectToPort(ctx, 80));
  REQUIRE_OK(cluster->Settle());

  cluster.reset();

  CHECK(runtime->calls_open == 0);
  CHECK_OK(log.NextLine(ctx));
  CHECK(absl::IsUnavailable(log.NextLine(ctx).status()));
  CHECK_THAT(MessageOf(session.Wait(ctx)), Contains("the node's agent has stopped"));
  std::string bytes;
  CHECK(absl::IsUnavailable(port.Read(ctx, bytes).status()));
}

}  // namespace
}  // namespace keelson::test
