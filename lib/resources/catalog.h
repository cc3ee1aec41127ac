// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "keelson/rest/call.h"
#include "keelson/server/assembly.h"

namespace keelson::resources {

// The built-in resources of one server, as they are being added. Each kind's file has a function
// that adds its own; those that need another's store come after it.
class Catalog {
 public:
  explicit Catalog(Assembly& assembly) : assembly_(assembly) {}

  // Makes the store and serves it, with `status` if the definition has that.
  absl::Status Add(ResourceDefinition definition);

  // Serves `service` as a subresource of a kind that was added. `body` is the kind on the wire, if
  // that is not the parent.
  void AddSubresource(const Kind& parent, std::string name, std::shared_ptr<rest::Service> service,
                      std::optional<Kind> body = std::nullopt);
  // Also serves a kind that was added, with its `status`, as `view`: another version, or a kind of
  // another group, that the Scheme converts to and from it.
  void AddView(const Kind& stored, const Kind& view);

  // The store of a kind that was added, or null.
  std::shared_ptr<Store> Find(const GroupKind& kind) const;
  template <MessageType T>
  std::shared_ptr<Store> Find() const {
    return Find(KindOf<T>().gvk.group_kind());
  }

  Assembly& assembly() const { return assembly_; }

 private:
  Assembly& assembly_;
  std::map<GroupKind, std::shared_ptr<Store>> stores_;
};

// A call that the server makes on its own behalf.
rest::Call SystemCall(const Context& ctx, std::string namespace_name = {}, std::string name = {});

// Creates the object on the server's own behalf, unless one of its name is there.
absl::Status CreateIfAbsent(const Context& ctx, Store& store, Object object);

}  // namespace keelson::resources
