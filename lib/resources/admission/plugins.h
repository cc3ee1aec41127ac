// SPDX-License-Identifier: Apache-2.0
//
// The admission that kube-apiserver has on by default.
#pragma once

#include <memory>
#include <string_view>

#include "keelson/apiserver/admission.h"
#include "resources/catalog.h"

namespace keelson::resources {

// Puts all of the following before any other admission. Needs the stores that they read.
absl::Status AddDefaultAdmission(Catalog& catalog);

// Nothing is created in a namespace that is missing or terminating, and the system's own stay. It
// also sets the assembly's hooks that keep a slow request to that.
std::shared_ptr<Admission> NamespaceLifecycle(const Catalog& catalog);
// Pods get the defaults of their namespace's LimitRanges, and pods and claims keep within them.
std::shared_ptr<Admission> LimitRanger(const Catalog& catalog);
// A new node is tainted as not ready.
std::shared_ptr<Admission> TaintNewNodes();
// A pod gets the priority of its class, and only one class is the default.
std::shared_ptr<Admission> PodPriority(const Catalog& catalog);
// A pod bears an unready or unreachable node for five minutes, unless it says otherwise.
std::shared_ptr<Admission> DefaultTolerations();
// A pod gets the overhead and the placement of its RuntimeClass.
std::shared_ptr<Admission> PodRuntimeClass(const Catalog& catalog);

// Whether the request is for that resource of the core group, and for no subresource.
inline bool IsFor(const AdmissionRequest& request, std::string_view plural) {
  return request.resource.resource == plural && request.resource.group.empty() &&
         request.subresource.empty();
}

// A ForbiddenError that names the object, which may have only the prefix of a name so far.
absl::Status Refuse(const GroupResource& resource, const Object& object, std::string_view why);
inline absl::Status Refuse(const AdmissionRequest& request, const Object& object,
                           std::string_view why) {
  return Refuse(request.resource, object, why);
}

}  // namespace keelson::resources
