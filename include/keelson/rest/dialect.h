// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/meta/selector.h"
#include "keelson/meta/v1/types.pb.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"

namespace keelson::rest {

// How an API version departs from Kubernetes' conventions, beyond the shapes of its kinds. Give the
// same one to every route of the version. The defaults are the conventions, and every hook may be
// left empty; hooks run on many threads at once.
//
// A dialect ends at the server's edge. Authorization, admission and field ownership see a request
// as one to the service's own resource and version, however its URL is spelled. A body is read as
// the version that it names, even at the URL of another that serves the same resource.
//
// Today's clients could not speak such a version, so aggregated discovery and OpenAPI leave it out.
// It answers in JSON alone, with no tables, and takes every patch type but server-side apply.
struct Dialect {
  // "/pods?namespace=n" in place of "/namespaces/n/pods". Without the parameter, a POST or a URL
  // with a name means "default". A cluster-scoped resource ignores it.
  bool namespace_in_query = false;
  // The subresource `proxy` is at "/proxy/pods/NAME/PATH", and "/redirect/pods/NAME" answers with
  // where that leads. Both also take the namespace in the path.
  bool proxy_prefixes = false;
  std::string labels_parameter = "labelSelector";
  std::string fields_parameter = "fieldSelector";

  // Gives a field selector the names and values that the service knows. `own` is the service's
  // kind. It runs before authorization, but its error is kept from a caller who is refused.
  std::function<absl::StatusOr<FieldSelector>(const Kind& own, const FieldSelector& sent)>
      read_fields;
  // Edits a body, or a part of one in a patch, before it is decoded as `kind`: for keys in another
  // case, say, or another name for the kind. For a DELETE, `kind` is DeleteOptions.
  std::function<void(const Kind& kind, Value& body)> respell;

  // What is sent in place of a Status: for a failure, a success or a watch's error.
  std::function<Object(const meta::v1::Status& status)> write_status;
  // What a list has in place of `metadata`. `resource` is the route's, and `namespace_name` is
  // empty for all namespaces.
  std::function<Value::Map(const Kind& resource, std::string_view namespace_name,
                           const meta::v1::ListMeta& metadata)>
      write_list;
};

}  // namespace keelson::rest
