// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/request.h"

#include <functional>
#include <stop_token>

#include "client/scripted_server.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

absl::StatusOr<ApiReply> AskPods(const ScriptedServer& server, const std::string& method = "GET",
                                 const Context& ctx = TestContext()) {
  return RequestBuilder(server.client(), method).Resource("pods").Do(ctx);
}

TEST_CASE("a path's parts take their places whatever the order of the calls") {
  ClientOptions options;
  options.dialects[{"", "v1beta1"}] = {
      .namespace_in_query = true,
      .keep_resource_case = true,
      .labels_parameter = "labels",
      .fields_parameter = "fields",
      .convert_fields = [](std::string_view resource, std::string_view selector) {
        return std::string(resource) + "." + std::string(selector);
      }};
  const ScriptedServer server({{}}, options);
  const auto get = [&](const GroupVersion& version = {"", "v1"}) {
    return RequestBuilder(server.client(), "GET", version);
  };
  const auto watch = [&](const std::string& version) {
    RequestBuilder request = get({"", version});
    request.Name("a").Suffix("x").Resource("replicationControllers").Prefix("watch").Namespace("n");
    return request;
  };
  const std::pair<RequestBuilder, std::string> cases[] = {
      {watch("v1"), "/api/v1/watch/namespaces/n/replicationcontrollers/a/x"},
      {watch("v1beta1"), "/api/v1beta1/watch/replicationControllers/a/x?namespace=n"},
      {get({"", "v1beta1"}).Namespace("n").Labels("a").Fields("b").Resource("pods"),
       "/api/v1beta1/pods?fields=pods.b&labels=a&namespace=n"},
      {get({"apps", "v1"}).SubResource("scale").Name("a").Resource("deployments").Namespace("n"),
       "/apis/apps/v1/namespaces/n/deployments/a/scale"},
      {get().Namespace("").Resource("pods").Labels("").Fields(""), "/api/v1/pods"},
      {get().Prefix("a", "", "/b//c/").Suffix("./y").Prefix("d").Suffix("z"),
       "/api/v1/a/b/c/d/y/z"},
      {get().Prefix("gone").AbsPath("/healthz").Suffix("etcd"), "/healthz/etcd"},
      {get().AbsPath("/"), "/"},
      {get().Param("z", "2").Labels("a=b&c").Param("z", "1").Fields("f"),
       "/api/v1?fieldSelector=f&labelSelector=a%3Db%26c&z=2&z=1"},
      {get().Resource("pods").Name("a?b#c d"), "/api/v1/pods/a%3Fb%23c%20d"},
  };
  for (const auto& [request, target] : cases) CHECK(Ok(request.Target()) == target);
}

TEST_CASE("a builder's first mistake sticks, and nothing is sent") {
  const ScriptedServer server({{}});
  const auto start = [&](const std::string& method = "GET") {
    return RequestBuilder(server.client(), method);
  };
  const std::pair<RequestBuilder, std::string> cases[] = {
      {start().Name("a").Name("b").Name(""), "name is already set"},
      {start().Resource("a").Resource("a"), "resource is already set"},
      {start().Namespace("").Namespace("a"), "namespace is already set"},
      {start().SubResource("a").SubResource("b"), "subresource is already set"},
      {start().Name("").Name("a"), "name may not be empty"},
      {start().Resource(""), "resource may not be empty"},
      {start().Name(".."), "may not be"},
      {start().Namespace("."), "may not be"},
      {start().Resource("a/b"), "may not be"},
      {start().SubResource("%2f"), "may not be"},
      {start().Suffix("a/../b"), "holds"},
      {start("POST").Namespace("").Resource("pods"), "a namespace is needed"},
      {start("DELETE").Namespace("").Resource("pods").Name("a"), "a namespace is needed"},
      {RequestBuilder(server.client(), "GET", {"a/b", "v1"}), "is not an API version"},
  };
  for (const auto& [request, problem] : cases) {
    CAPTURE(problem);
    const absl::Status error = request.Do(TestContext()).status();
    CHECK(absl::IsInvalidArgument(error));
    CHECK(MessageOf(error).find(problem) != std::string::npos);
  }
  CHECK(server.requests().empty());
}

TEST_CASE("a request is sent again only when it cannot have taken effect") {
  const http::Headers soon = {{"Retry-After", "0"}};
  const struct {
    const char* what;
    Turn first;
    bool read_again;
    bool write_again;
  } cases[] = {
      {"429", {429}, true, true},
      {"ServerTimeout", FailureTurn(500, "ServerTimeout"), true, true},
      {"TryAgainLater", FailureTurn(500, "TryAgainLater"), true, true},
      {"503 with Retry-After", {503, {}, soon}, true, true},
      {"not sent", {.send_error = absl::UnavailableError("refused")}, true, true},
      {"504 with Retry-After", FailureTurn(504, "Timeout", soon), true, false},
      {"500 with Retry-After", {500, {}, soon}, true, false},
      {"no reply", {.send_error = absl::UnknownError("broke")}, true, false},
      {"half a reply", {.pieces = {"{"}, .ending = Turn::kBreaks}, true, false},
      {"503", {503}, false, false},
      {"409 with Retry-After", FailureTurn(409, "Conflict", soon), false, false},
      {"untrusted", {.send_error = absl::FailedPreconditionError("TLS")}, false, false},
  };
  for (const auto& row : cases) {
    for (const std::string method : {"GET", "POST", "PUT", "PATCH", "DELETE"}) {
      CAPTURE(row.what, method);
      const ScriptedServer server({row.first, {200, {"done"}}});
      const bool again = method == "GET" ? row.read_again : row.write_again;
      const absl::StatusOr<ApiReply> reply = AskPods(server, method);
      CHECK(server.requests().size() == (again ? 2U : 1U));
      CHECK((reply.ok() && reply->body == "done") == again);
    }
  }
}

TEST_CASE("a write whose reply is cut short is Unknown, not Unavailable") {
  const ScriptedServer server({{.code = 201, .ending = Turn::kBreaks}});
  CHECK(absl::IsUnknown(AskPods(server, "POST").status()));
}

TEST_CASE("retries end at their limit, or when the next would come after the deadline") {
  const ScriptedServer busy({{429}}, {.max_retries = 3});
  CHECK(IsTooManyRequests(AskPods(busy).status()));
  CHECK(busy.requests().size() == 4);

  const ScriptedServer away({{429, {}, {{"Retry-After", "3600"}}}});
  CHECK(IsTooManyRequests(AskPods(away).status()));
  CHECK(away.requests().size() == 1);
}

TEST_CASE("a stop ends the pause before a retry") {
  const std::stop_source stop;
  const ScriptedServer server(
      {{429, {}, {{"Retry-After", "3600"}, {"Warning", "299 - \"busy\""}}}},
      {.timeout = absl::InfiniteDuration(),
       .on_warning = [&stop](std::string_view /*warning*/) { stop.request_stop(); }});
  CHECK(absl::IsCancelled(AskPods(server, "GET", Context(stop.get_token())).status()));
}

TEST_CASE("the client's time-out ends a call whose reply stalls") {
  const ScriptedServer server({{.ending = Turn::kGoesSilent}}, {.timeout = absl::Milliseconds(5)});
  CHECK(absl::IsDeadlineExceeded(AskPods(server, "GET", Context()).status()));
}

TEST_CASE("the rate limit lets a burst through, and no more") {
  const ScriptedServer server({{}}, {.rate_limit = RateLimit{.per_second = 0.001, .burst = 3}});
  for (int i = 0; i < 3; ++i) CHECK_OK(AskPods(server));
  CHECK(absl::IsDeadlineExceeded(AskPods(server).status()));
  CHECK(server.requests().size() == 3);

  const ScriptedServer refilling({{}}, {.rate_limit = RateLimit{.per_second = 200, .burst = 1}});
  for (int i = 0; i < 3; ++i) CHECK_OK(AskPods(refilling));

  const ScriptedServer broken({{}}, {.rate_limit = RateLimit{.per_second = 0}});
  CHECK(absl::IsInvalidArgument(AskPods(broken).status()));
}

TEST_CASE("an error body that is no Status gets the reason of its HTTP code") {
  const struct {
    const char* method;
    int code;
    Reason reason;
  } cases[] = {{"GET", 404, Reason::kNotFound},
               {"GET", 401, Reason::kUnauthorized},
               {"POST", 409, Reason::kAlreadyExists},
               {"PUT", 409, Reason::kConflict},
               {"GET", 502, Reason::kUnknown}};
  for (const auto& row : cases) {
    const ScriptedServer server({{row.code, {"<b>no\nway</b>\n"}}});
    const absl::Status error = AskPods(server, row.method).status();
    CHECK(ReasonOf(error) == row.reason);
    CHECK(ToApiStatus(error).code() == row.code);
    CHECK(MessageOf(error).ends_with(R"("<b>no\nway</b>")"));
  }
  const ScriptedServer liar({{500, {R"({"kind":"Status","apiVersion":"v1","status":"Success"})"}}});
  CHECK(ReasonOf(AskPods(liar).status()) == Reason::kInternalError);
}

TEST_CASE("a redirect is an error, and is not followed") {
  const ScriptedServer server({{307, {"see /x?key=secret"}, {{"Location", "/x?key=secret"}}}, {}});
  CHECK(MessageOf(AskPods(server)) ==
        "error: the server answered 307, a redirect, which is not followed");
  CHECK(server.requests().size() == 1);
}

TEST_CASE("a reply over the size limit is refused") {
  const ScriptedServer server({{200, {"12345", "6"}}}, {.max_response_bytes = 5});
  CHECK(absl::IsResourceExhausted(AskPods(server).status()));
  CHECK(server.requests().size() == 1);
}

TEST_CASE("every warning reaches the caller, also with an error") {
  std::vector<std::string> warnings;
  const ScriptedServer server(
      {{422,
        {},
        {{"Warning", R"(299 - "unknown field \"a,b\"" "Wed, 21 Oct 2015 07:28:00 GMT", 299 - "2")"},
         {"Warning", "bare"}}}},
      {.on_warning = [&](std::string_view text) { warnings.emplace_back(text); }});
  CHECK(IsInvalid(AskPods(server).status()));
  CHECK(warnings == std::vector<std::string>{R"(unknown field "a,b")", "2", "bare"});
}

TEST_CASE("the log has warnings and paths, and no header, query or body") {
  std::string log;
  const Logger::Sink sink = [&log](const LogRecord& record) {
    for (const LogField& field : record.fields) log.append(field.value).append(" ");
  };
  const ScriptedServer server({{400, {"secret"}, {{"Warning", "299 - \"old\""}}}},
                              {.logger = Logger(sink, LogLevel::kDebug)});
  RequestBuilder request(server.client(), "POST");
  request.Resource("pods").Header("Authorization", "secret").Param("t", "secret").Body("secret");
  CHECK(IsBadRequest(request.Do(TestContext()).status()));
  CHECK(log == "old POST /api/v1/pods INVALID_ARGUMENT ");
}

}  // namespace
}  // namespace keelson::test
