// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "keelson/resources/builtin.h"
#include "keelson/rest/call.h"
#include "keelson/server/assembly.h"
#include "keelson/server/stores.h"
#include "resources/definitions.h"

namespace keelson::resources {

// The built-in resources of one server, as they are being added. A kind that is more than its
// definition has a function that adds it; those that need another's store come after it.
class Catalog {
 public:
  Catalog(Assembly& assembly, const BuiltinResourceOptions& options)
      : assembly_(assembly), options_(options) {}

  // Makes the store and serves it, with `status` if the definition has that.
  absl::Status Add(ResourceDefinition definition);

  // Serves `service` as a subresource of a kind that was added. `body` is the kind on the wire, if
  // that is not the parent.
  void AddSubresource(const Kind& parent, std::string name, std::shared_ptr<rest::Service> service,
                      std::optional<Kind> body = std::nullopt);
  // Also serves a kind that was added, with its `status`, as `view`: another version, or a kind of
  // another group, that the Scheme converts to and from it. `selector_fields` is as in a Route.
  void AddView(const Kind& stored, const Kind& view,
               const std::map<std::string, std::string>& selector_fields = {});

  // The store of a kind that was added, or null.
  std::shared_ptr<Store> Find(const GroupKind& kind) const;
  template <MessageType T>
  std::shared_ptr<Store> Find() const {
    return Find(KindOf<T>().gvk.group_kind());
  }

  // The one in the options, or else one that finds a Service's ready endpoints. Services and their
  // endpoints must have been added.
  const std::shared_ptr<webhook::ServiceResolver>& service_resolver();

  Assembly& assembly() const { return assembly_; }
  const BuiltinResourceOptions& options() const { return options_; }

 private:
  Assembly& assembly_;
  const BuiltinResourceOptions& options_;
  std::shared_ptr<webhook::ServiceResolver> service_resolver_ = options_.service_resolver;
};

}  // namespace keelson::resources
