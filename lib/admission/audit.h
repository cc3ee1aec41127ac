// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/apiserver/admission.h"
#include "keelson/base/logger.h"

namespace keelson::admission {

// Adds to the request's audit event. If it has none, the log gets it.
inline void AddAuditAnnotation(const Logger& logger, const AdmissionRequest& request,
                               std::string_view object_name, std::string_view key,
                               std::string_view value) {
  if (auto* annotations = request.call.audit_annotations) {
    annotations->insert_or_assign(std::string(key), value);
    return;
  }
  logger.Log(LogLevel::kInfo, "audit annotation",
             {{"key", key},
              {"value", value},
              {"user", request.call.user.name},
              {"resource", request.resource.ToString()},
              {"namespace", request.call.namespace_},
              {"name", object_name}});
}

}  // namespace keelson::admission
