// SPDX-License-Identifier: Apache-2.0
#include <stdexcept>

#include "custom-webhooks/support.h"

namespace keelson::test {
namespace {

void RefuseEmptyPools(const Pool& pool, FieldErrors& errors) {
  if (pool.spec().size() < 1) errors.Invalid("spec.size", pool.spec().size(), "is too small");
}

TEST_CASE("a request that is no review gets an HTTP error that names the cause") {
  Complaints complaints;
  WebhookHandler handler(complaints.logger());
  REQUIRE_OK(handler.Add(Webhook<Pool>{.validate = RefuseEmptyPools}));
  const Value good = ReviewOf(JsonOf<Pool>("{spec: {size: 1}}"));
  const auto check = [&](const http::Request& request, int status, std::string_view cause) {
    const http::Response reply = handler.Handle(TestContext(), request);
    CAPTURE(cause, reply.body);
    CHECK(reply.status == status);
    CHECK(Mentions(Ok(ParseJson(reply.body))["message"].as_string(), cause));
    CHECK(Mentions(complaints.Take(), cause));
  };
  const auto with = [&](const char* key, const Value& value) {
    Value review = good;
    review.Ensure(key) = value;
    return PostOf(kValidatePools, review);
  };
  check(with("kind", "TokenReview"), 400, "TokenReview");
  check(with("apiVersion", "admission.k8s.io/v1beta1"), 400, "v1beta1");
  check(with("request", nullptr), 400, "no request");
  check(with("request", Tree("{uid: 3}")), 400, "no request.uid");
  check(PostOf(kValidatePools, Tree("[]")), 400, "no JSON object");
  check(PostOf(kMutatePools, good), 404, kMutatePools);
  check(PostOf("/convert", good), 400, "ConversionReview");

  http::Request request = PostOf(kValidatePools, good);
  request.headers.Set("Content-Type", "Application/JSON; charset=utf-8");
  CHECK(handler.Handle(TestContext(), request).status == 200);
  request.body.pop_back();
  check(request, 400, "not JSON");
  request.body.resize(8 << 20, ' ');
  check(request, 413, "the limit is 7340032");
  request.headers.Set("Content-Type", "text/plain");
  check(request, 415, "text/plain");
  request.method = "GET";
  check(request, 405, "POST");
}

TEST_CASE("a review that cannot be judged is refused with the cause") {
  const auto check = [](const char* key, const Value& value, std::string_view cause) {
    Value review = ReviewOf(JsonOf<Pool>("{spec: {size: 1}}"));
    review.Ensure("request").Ensure(key) = value;
    const Value response =
        ResponseOf(Webhook<Pool>{.validate = RefuseEmptyPools}, kValidatePools, review);
    CAPTURE(cause, response);
    CHECK(response["allowed"] == false);
    CHECK(response["status"]["code"] == 400);
    CHECK(Mentions(response["status"]["message"].as_string(), cause));
  };
  check("kind", Tree("{version: v1, kind: Pod}"), "Kind=Pod");
  check("operation", "CONNECT", "CONNECT");
  check("operation", "UPDATE", "request.oldObject is missing");
  check("object", nullptr, "request.object is missing");
  check("object", JsonOf<BetaPool>("{}"), "v1beta1");
  check("object", JsonOf<Pool>("{spec: {size: big}}"), "spec.size");
}

TEST_CASE("a hook that throws fails that review, and only the log has its words") {
  const Webhook<Pool> webhook{.defaults = [](Pool&) { throw std::runtime_error("a secret"); }};
  Complaints complaints;
  const Value response =
      ResponseOf(webhook, kMutatePools, ReviewOf(JsonOf<Pool>("{}")), complaints.logger());
  CHECK(response["allowed"] == false);
  CHECK(response["status"]["code"] == 500);
  CHECK_FALSE(Mentions(ToJson(response), "a secret"));
  CHECK(Mentions(complaints.Take(), "a secret"));
}

TEST_CASE("a hook's context ends when the API server gives up") {
  const Webhook<Pool> webhook{
      .defaults = [](Pool&, WebhookRequest& request) { return request.ctx.status(); }};
  const Value review = ReviewOf(JsonOf<Pool>("{}"));
  const std::string path = kMutatePools;
  CHECK(ResponseOf(webhook, path + "?timeout=30s", review)["allowed"] == true);
  CHECK(ResponseOf(webhook, path + "?timeout=0s", review)["status"]["reason"] == "Timeout");
}

TEST_CASE("old faults do not keep a finalizer on an object that is being deleted") {
  const auto pool = [](const std::string& finalizers, const std::string& spec, bool going = true) {
    return JsonOf<Pool>("{metadata: {name: p, finalizers: " + finalizers +
                        (going ? ", deletionTimestamp: '2024-01-01T00:00:00Z'" : "") +
                        "}, spec: " + spec + "}");
  };
  const Webhook<Pool> webhook{
      .defaults = [](Pool& p) { p.mutable_spec()->set_tier("new"); },
      .validate =
          [](const Pool& p, const Pool* old, FieldErrors& errors) {
            RefuseEmptyPools(p, errors);
            if (old->metadata().finalizers(0) == "guarded" && p.metadata().finalizers().empty()) {
              errors.Forbidden("metadata.finalizers", "is guarded");
            }
          }};
  const auto refusal = [&](const Value& object, const Value& old) {
    return ResponseOf(webhook, kValidatePools, ReviewOf(object, old))["status"]["message"];
  };
  const Value bad = pool("[a, b]", "{size: 0}");
  CHECK(refusal(pool("[b]", "{size: 0}"), bad) == Value());
  CHECK(refusal(pool("[]", "{size: 0, spares: []}"), bad) == Value());
  CHECK(refusal(pool("[]", "{size: big}"), pool("[a]", "{size: big}")) == Value());
  CHECK(ResponseOf(webhook, kMutatePools, ReviewOf(pool("[]", "{size: 0}"), bad)) ==
        Tree("{uid: u-1, allowed: true}"));

  CHECK(refusal(pool("[b]", "{size: -1}"), bad).is_string());
  CHECK(refusal(pool("[]", "{size: 0}", false), pool("[a]", "{size: 0}", false)).is_string());
  CHECK(refusal(pool("[]", "{size: 0}"), pool("[guarded]", "{size: 0}")) ==
        R"(Pool.hooks.example.com "p" is invalid: metadata.finalizers: Forbidden: is guarded)");
}

TEST_CASE("a webhook that cannot be served is refused, and leaves nothing behind") {
  WebhookHandler handler{Logger()};
  const auto add = [&](const WebhookOptions& options) {
    return MessageOf(handler.Add(Webhook<Pool>{.validate = RefuseEmptyPools, .options = options}));
  };
  CHECK(Mentions(add({.name = "A"}), "no DNS label"));
  CHECK(Mentions(add({.timeout = absl::Minutes(1)}), "from 1 to 30 seconds"));
  CHECK(Mentions(add({.namespace_selector = "a in"}), "namespace_selector"));
  CHECK(Mentions(add({.object_selector = "a>1"}), "object_selector"));
  CHECK(Mentions(add({.subresources = {"scale"}}), "scale"));
  CHECK(Mentions(MessageOf(handler.Add(Webhook<Pool>{})), "no hook"));
  CHECK(Mentions(MessageOf(handler.Add(Webhook<Unstructured>{})), "set `kind`"));
  CHECK(Mentions(MessageOf(handler.Add(Webhook<BetaPool>{.versions = OlderPools()})), "version"));
  CHECK(add({}) == "OK");
  CHECK(add({.name = "second"}) == "OK");

  CHECK(IsAlreadyExists(
      handler.Add(Webhook<Pool>{.defaults = [](Pool&) {}, .validate = RefuseEmptyPools})));
  CHECK(handler.Handle(TestContext(), PostOf(kMutatePools, Value())).status == 404);
  CHECK_OK(handler.Add(Webhook<Pool>{.versions = OlderPools()}));
  CHECK(IsAlreadyExists(handler.Add(Webhook<Pool>{.versions = OlderPools()})));
}

}  // namespace
}  // namespace keelson::test
