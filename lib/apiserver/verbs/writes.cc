// SPDX-License-Identifier: Apache-2.0
#include "apiserver/verbs/writes.h"

#include <set>
#include <string>
#include <utility>

#include "apiserver/access/identity.h"
#include "apiserver/admission/phases.h"
#include "apiserver/dialect.h"
#include "apiserver/replies/reply.h"
#include "apiserver/verbs/body.h"
#include "apiserver/verbs/managed_fields.h"
#include "apiserver/verbs/options.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/declared.h"
#include "keelson/runtime/diff.h"

namespace keelson::apiserver {
namespace {

// The checks of a write whose service may do none: see rest::Service::checks_bodies.
class BodyChecks {
 public:
  // `own_body` says that what is sent is not what a store would see.
  BodyChecks(const Exchange& exchange, bool dry_run, bool own_body)
      : exchange_(exchange),
        dry_run_(dry_run),
        pending_(exchange.options.logger),
        admission_(ValidatingAdmission(exchange, dry_run, &pending_)),
        needed_(own_body && !exchange.endpoint->route.service->checks_bodies()) {}

  absl::Status Run(const Object& body, const Object* old) {
    if (!needed_) return absl::OkStatus();
    FieldErrors errors;
    if (body.message() != nullptr) {
      ValidateDeclared(*body.message(), old != nullptr ? old->message() : nullptr, ObjectPart::kAll,
                       errors);
    }
    if (!errors.empty()) return InvalidError(body.gvk().group_kind(), exchange_.call.name, errors);
    if (admission_) KEELSON_RETURN_IF_ERROR(admission_(&body, old));
    admitted_ = body;
    return absl::OkStatus();
  }

  // For the service. Admission is not asked twice about one body.
  rest::FinalCheck final_check() const {
    if (!needed_ || !admission_) return admission_;
    return [this](const Object* object, const Object* old) {
      const bool known = object != nullptr && !admitted_.empty() &&
                         object->gvk() == admitted_.gvk() && Equal(*object, admitted_);
      return known ? absl::OkStatus() : admission_(object, old);
    };
  }

  // Passes on what the service returned, and tells admission.
  template <typename T>
  absl::StatusOr<T> Finish(absl::StatusOr<T> result) {
    pending_.Finish(result.status(), dry_run_);
    return result;
  }

 private:
  const Exchange& exchange_;
  const bool dry_run_;
  PendingWrite pending_;
  const rest::FinalCheck admission_;
  const bool needed_;
  Object admitted_;
};

absl::StatusOr<Object> ReadObject(const Exchange& exchange, const Endpoint& reader, Format format,
                                  const WriteOptions& options, const Object* current = nullptr) {
  KEELSON_ASSIGN_OR_RETURN(Object sent,
                           DecodeBody(exchange, reader, format, options.field_validation));
  // In protobuf, such a mark could only be the sender's own unknown field.
  if (exchange.info.verb == Verb::kUpdate && format != Format::kProtobuf) NoteClearedOwners(sent);
  return FromWire(exchange, reader, std::move(sent), current);
}

void DropRepeatedOwnerReferences(const rest::Call& call, Object& object) {
  if (object.metadata().owner_references_size() < 2) return;
  auto& references = *object.mutable_metadata()->mutable_owner_references();
  std::set<std::string> seen;
  int kept = 0;
  for (int i = 0; i < references.size(); ++i) {
    if (seen.insert(ToJson(references[i])).second) {
      references.SwapElements(kept++, i);
    } else {
      call.Warn(Cat(".metadata.ownerReferences contains duplicate entries; only one was kept of ",
                    Quote(Abbreviate(references[i].uid()))));
    }
  }
  references.DeleteSubrange(kept, references.size() - kept);
}

// All that the server does to an object before its resource sees it. What admission adds has no
// field manager.
absl::Status PrepareWrite(const Exchange& exchange, const WriteOptions& options, Object& object,
                          const Object* old) {
  DropRepeatedOwnerReferences(exchange.call, object);
  if (!options.apply) RecordWrite(exchange, old, object);
  KEELSON_RETURN_IF_ERROR(RunMutatingAdmission(exchange, options.dry_run, object, old));
  DropRepeatedOwnerReferences(exchange.call, object);
  return absl::OkStatus();
}

absl::StatusOr<rest::DeleteOptions> AdmittedDeleteOptions(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(rest::DeleteOptions options, ReadDeleteOptions(exchange));
  AddDeletionAdmission(exchange, options);
  return options;
}

}  // namespace

absl::StatusOr<http::Response> UpdateWith(const Exchange& exchange, const WriteOptions& options,
                                          const rest::Mutation& make) {
  BodyChecks checks(exchange, options.dry_run, exchange.endpoint->route.body.has_value());
  const auto admitted = [&](const Object* current) -> absl::StatusOr<Object> {
    // The right to update is not the right to create.
    if (current == nullptr) KEELSON_RETURN_IF_ERROR(AuthorizeCreation(exchange));
    KEELSON_ASSIGN_OR_RETURN(Object object, make(current));
    KEELSON_RETURN_IF_ERROR(PrepareWrite(exchange, options, object, current));
    KEELSON_RETURN_IF_ERROR(checks.Run(object, current));
    return object;
  };
  KEELSON_ASSIGN_OR_RETURN(rest::UpdateResult result,
                           checks.Finish(exchange.endpoint->updater->Update(
                               exchange.call, admitted,
                               {.dry_run = options.dry_run,
                                .force_create = options.apply,
                                .check = checks.final_check(),
                                .patch = exchange.info.verb == Verb::kPatch})));
  return ObjectReply(exchange, result.created ? 201 : 200, std::move(result.object));
}

absl::StatusOr<http::Response> ServeCreate(const Exchange& exchange) {
  const Endpoint& endpoint = *exchange.endpoint;
  if (http::Request& request = exchange.request;
      endpoint.route.body_optional && request.body.empty()) {
    request.body = "{}";
    request.headers.Set("Content-Type", MediaType(Format::kJson));
  }
  KEELSON_ASSIGN_OR_RETURN(const Format format, CheckedBodyFormat(exchange, endpoint.has_protobuf));
  KEELSON_ASSIGN_OR_RETURN(const WriteOptions options,
                           ReadWriteOptions(exchange.info.query, "CreateOptions"));
  KEELSON_ASSIGN_OR_RETURN(Object object,
                           ReadObject(exchange, BodyEndpoint(exchange, format), format, options));
  if (exchange.audit) exchange.audit->NoteName(object.metadata().name());
  const bool is_action = !endpoint.route.subresource.empty() || endpoint.getter == nullptr;
  if (ObjectMeta* metadata = object.mutable_metadata();
      metadata != nullptr && endpoint.route.subresource.empty()) {
    // These are the server's to give, so admission must not take them for facts.
    metadata->clear_uid();
    metadata->clear_creation_timestamp();
    metadata->clear_self_link();
  }
  KEELSON_RETURN_IF_ERROR(PrepareWrite(exchange, options, object, nullptr));
  BodyChecks checks(exchange, options.dry_run, is_action);
  if (const absl::Status refusal = checks.Run(object, nullptr); !refusal.ok()) {
    return checks.Finish<http::Response>(refusal);
  }
  KEELSON_ASSIGN_OR_RETURN(SharedObject created,
                           checks.Finish(endpoint.creator->Create(
                               exchange.call, std::move(object),
                               {.dry_run = options.dry_run, .check = checks.final_check()})));
  return ObjectReply(exchange, 201, std::move(created));
}

absl::StatusOr<http::Response> ServeUpdate(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(const Format format,
                           CheckedBodyFormat(exchange, exchange.endpoint->has_protobuf));
  KEELSON_ASSIGN_OR_RETURN(const WriteOptions options,
                           ReadWriteOptions(exchange.info.query, "UpdateOptions"));
  const Endpoint& reader = BodyEndpoint(exchange, format);
  absl::StatusOr<Object> sent = ReadObject(exchange, reader, format, options);
  // A view may show a value that converts only when it is merged with the object that has it.
  const bool merges = reader.route.merge != nullptr;
  if (!sent.ok() && !(merges && IsInvalid(sent.status()))) return sent.status();
  // A retry is rare, so it decodes the body again and the first attempt copies nothing.
  return UpdateWith(exchange, options, [&](const Object* current) -> absl::StatusOr<Object> {
    if (merges || sent->empty()) return ReadObject(exchange, reader, format, options, current);
    return std::exchange(*sent, Object());
  });
}

absl::StatusOr<http::Response> ServeDelete(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(const rest::DeleteOptions options, AdmittedDeleteOptions(exchange));
  KEELSON_ASSIGN_OR_RETURN(rest::DeleteResult result,
                           exchange.endpoint->deleter->Delete(exchange.call, options));
  // Kubernetes says 202 only to a caller that asks for a cascade in this old way.
  const bool accepted = !result.removed && options.request.has_orphan_dependents() &&
                        !options.request.orphan_dependents();
  return ObjectReply(exchange, accepted ? 202 : 200, std::move(result.reply));
}

absl::StatusOr<http::Response> ServeDeleteCollection(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(const rest::ListOptions which, ReadListOptions(exchange));
  KEELSON_ASSIGN_OR_RETURN(const rest::DeleteOptions options, AdmittedDeleteOptions(exchange));
  KEELSON_ASSIGN_OR_RETURN(
      rest::ListResult deleted,
      exchange.endpoint->collection_deleter->DeleteCollection(exchange.call, which, options));
  return ListReply(exchange, std::move(deleted));
}

}  // namespace keelson::apiserver
