// SPDX-License-Identifier: Apache-2.0
//
// Kubernetes' audit log:
//
//   KEELSON_ASSIGN_OR_RETURN(options.api.audit, OpenAuditLog({.path = "audit.log"}));
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/apiserver/audit.h"
#include "keelson/base/logger.h"

namespace keelson {

struct AuditLogOptions {
  // Gets one line of JSON for each event; "-" is standard output. The file is appended to, made
  // with mode 0600, and made anew when it has been moved away, so rotate it with any tool. With no
  // path, nothing is audited.
  std::string path;
  // An audit.k8s.io/v1 Policy, in YAML or JSON. Without one, every request gets the default choice.
  std::string policy_file;
  // Is told when events cannot be written, and when they can again. Requests go on meanwhile.
  Logger logger = Logger::ToStderr();
};

// InvalidArgument: the policy is malformed, or there is one and no path.
// Other errors: a file cannot be opened.
absl::StatusOr<AuditOptions> OpenAuditLog(const AuditLogOptions& options);

// Its two parts, for a writer of your own. The first rule that matches decides, and with none
// nothing is recorded.
//
// InvalidArgument: it is no Policy, has no rule, or has a field or a value that a Policy lacks.
absl::StatusOr<decltype(AuditOptions::choose)> ParseAuditPolicy(std::string_view text);
// As an audit.k8s.io/v1 Event.
Value ToKubernetesEvent(const AuditEvent& event);

}  // namespace keelson
