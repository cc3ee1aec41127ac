// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/webhook_server.h"
#include "keelson/http/tls.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "pool.pb.h"
#include "support/check.h"
#include "support/temp_dir.h"
#include "support/wake_signal.h"

namespace keelson::test {

using pools::AlphaPool;
using pools::BetaPool;
using pools::Pool;

inline constexpr char kMutatePools[] = "/mutate-hooks-example-com-v1-pool";
inline constexpr char kValidatePools[] = "/validate-hooks-example-com-v1-pool";

inline Value Tree(std::string_view yaml) { return Ok(ParseYaml(yaml)); }

inline bool Mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The JSON of a T, which is called "p" unless the text has metadata.
template <MessageType T>
Value JsonOf(std::string_view yaml) {
  Value object = Tree(yaml);
  object.Ensure("apiVersion") = KindOf<T>().gvk.api_version();
  object.Ensure("kind") = KindOf<T>().gvk.kind;
  if (object["metadata"].is_null()) object.Ensure("metadata").Ensure("name") = "p";
  return object;
}

// Of a creation, or with `old` of an update.
inline Value ReviewOf(const Value& object, const Value& old = Value()) {
  const auto gvk =
      GroupVersionKind::From(object["apiVersion"].as_string(), object["kind"].as_string());
  Value review = Tree("{apiVersion: admission.k8s.io/v1, kind: AdmissionReview}");
  review.Ensure("request") = Value::Map{
      {"uid", "u-1"},
      {"kind", Value::Map{{"group", gvk.group}, {"version", gvk.version}, {"kind", gvk.kind}}},
      {"operation", old.is_null() ? "CREATE" : "UPDATE"},
      {"object", object},
      {"oldObject", old}};
  return review;
}

inline http::Request PostOf(const std::string& path, const Value& review) {
  return {.method = "POST",
          .target = path,
          .headers = {{"Content-Type", "application/json"}},
          .body = ToJson(review)};
}

// The `response` of a handler that has only that webhook.
inline Value ResponseOf(const ObjectWebhook& webhook, const std::string& path, const Value& review,
                        const Logger& logger = Logger()) {
  WebhookHandler handler(logger);
  REQUIRE_OK(handler.Add(webhook));
  const http::Response reply = handler.Handle(TestContext(), PostOf(path, review));
  REQUIRE(reply.status == 200);
  Value response = Ok(ParseJson(reply.body))["response"];
  CHECK(response["uid"] == review["request"]["uid"]);
  return response;
}

inline std::vector<VersionDefinition> OlderPools() {
  const auto from_stored = [](const Pool& from, AlphaPool& to) {
    to.mutable_spec()->set_dozens(from.spec().size() / 12);
    return absl::OkStatus();
  };
  const auto to_stored = [](const AlphaPool& from, Pool& to) {
    if (from.spec().dozens() > 100) return BadRequestError("too many dozens");
    to.mutable_spec()->set_size(from.spec().dozens() * 12);
    return absl::OkStatus();
  };
  return {Version<BetaPool, Pool>{.renames = {{"spec.count", "spec.size"}}},
          Version<AlphaPool, Pool>{.from_stored = from_stored, .to_stored = to_stored}};
}

// Keeps the warnings and errors of a logger, which must not outlive it.
class Complaints {
 public:
  Logger logger() {
    const auto keep = [this](const LogRecord& record) {
      const std::lock_guard lock(mutex_);
      text_ += record.message;
      for (const LogField& field : record.fields) (text_ += " ") += field.value;
      text_ += "\n";
    };
    return Logger(keep, LogLevel::kWarning);
  }

  std::string Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(text_, "");
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

// A new authority, and a certificate of its for 127.0.0.1.
struct LoopbackPair {
  http::Credentials authority = Ok(http::MakeCertificateAuthority("test"));
  http::Credentials server = Ok(http::IssueServerCertificate(authority, {"127.0.0.1"}));

  void WriteTo(const std::string& folder) const {
    std::ofstream(folder + "/tls.crt") << server.certificate;
    std::ofstream(folder + "/tls.key") << server.key;
  }
};

// Serves a handler on loopback for as long as it lives.
class Served {
 public:
  Served(const std::shared_ptr<WebhookHandler>& handler, const std::string& folder,
         const Logger& logger = Logger(), absl::Duration stop_timeout = absl::Seconds(60)) {
    const WebhookServerOptions options{"127.0.0.1:0", folder, stop_timeout};
    thread_ = std::jthread([=, this](const std::stop_token& stop) {
      status_ = ServeWebhooks(Context(stop), handler, options, logger,
                              [this](const http::HostPort& address) {
                                url_ = "https://" + address.ToString();
                                started_.Raise();
                              });
      started_.Raise();
    });
    REQUIRE_OK(started_.Await(TestContext()));
  }

  const std::string& url() const { return url_; }
  void RequestStop() { thread_.request_stop(); }
  absl::Status Join() {
    thread_.join();
    return status_;
  }

 private:
  Signal started_;
  std::string url_;
  absl::Status status_;
  std::jthread thread_;
};

}  // namespace keelson::test
