// SPDX-License-Identifier: Apache-2.0
//
// Who did what. For Kubernetes' audit log and its policy, see keelson/apiserver/audit_log.h.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "keelson/apiserver/auth.h"
#include "keelson/base/value.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson {

enum class AuditLevel { kNone, kMetadata, kRequest, kRequestResponse };

enum class AuditStage {
  // The caller is known, and nothing has been decided or done.
  kRequestReceived,
  // For what may last: a watch, a stream or an upgraded connection. As in Kubernetes, it is also
  // the one stage of a request whose credentials are refused.
  kResponseStarted,
  // Before the caller is answered, or when what lasts has ended.
  kResponseComplete,
};

struct AuditEvent {
  // The same for all of a request's stages, and sent back as Audit-Id. It is that of the request's
  // own Audit-Id, if it has one, as it does from a server that aggregates this one.
  std::string id;
  AuditStage stage = AuditStage::kResponseComplete;
  AuditLevel level = AuditLevel::kMetadata;
  absl::Time received;
  absl::Time time;  // Of this stage.

  // As whom the request acted. It has no name if the credentials were refused.
  User user;
  // Who sent it, if that is someone else.
  std::optional<User> impersonator;
  // The verb and the object. That of a creation has its name once the body is read.
  Access access;
  std::string uri;
  // What X-Forwarded-For and X-Real-Ip claim, and last the one that is certain.
  std::vector<std::string> source_ips;
  std::string user_agent;

  int code = 0;  // The HTTP status, once there is one.
  std::optional<meta::v1::Status> failure;
  // What authorization and admission have to say.
  std::map<std::string, std::string> annotations;
  // From kRequest on, as it was sent; and at kRequestResponse. Null for what is not an object or a
  // patch, and for what another server answers.
  Value request_object;
  Value response_object;
};

struct AuditChoice {
  AuditLevel level = AuditLevel::kMetadata;
  std::set<AuditStage> omitted_stages = {AuditStage::kRequestReceived};
  bool omit_managed_fields = false;
};

// The functions run on many threads at once, and the request waits for them. If one throws before
// the request is served, that fails with 500; later, it is logged. What a transport refuses, or
// what has a malformed URL, is not audited.
struct AuditOptions {
  // With none, nothing is audited.
  std::function<void(const AuditEvent& event)> record;
  // Is asked once for each request, about its sender. With none, all get the default choice.
  std::function<AuditChoice(const User& sender, const Access& access)> choose;
  // Otherwise, whatever is chosen, no event has a Secret, a TokenReview or a TokenRequest, or the
  // message with which one was refused. The caller's own credentials never appear.
  bool reveal_secrets = false;
};

}  // namespace keelson
