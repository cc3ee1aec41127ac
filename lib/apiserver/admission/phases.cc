// SPDX-License-Identifier: Apache-2.0
#include "apiserver/admission/phases.h"

#include <memory>
#include <span>

#include "apiserver/admission/origin.h"
#include "apiserver/routing/route_table.h"
#include "keelson/base/status_macros.h"

namespace keelson::apiserver {
namespace {

AdmissionRequest::Operation OperationOn(const Object* old) {
  return old == nullptr ? AdmissionRequest::kCreate : AdmissionRequest::kUpdate;
}

// An AdmissionRequest to the exchange's own endpoint, with its origin.
struct DescribedRequest {
  DescribedRequest(const Exchange& exchange, AdmissionRequest::Operation operation, bool dry_run,
                   const Object* old, const meta::v1::DeleteOptions* deletion = nullptr)
      : origin(exchange, *exchange.endpoint, operation, old, deletion),
        request{.operation = operation,
                .call = exchange.call,
                .resource = exchange.endpoint->admission_resource,
                .subresource = exchange.endpoint->route.subresource,
                .dry_run = dry_run,
                .old = old,
                .origin = &origin,
                .attempt = exchange.attempts.On(old)} {}
  DescribedRequest(const DescribedRequest&) = delete;
  DescribedRequest& operator=(const DescribedRequest&) = delete;

  const ExchangeOrigin origin;
  AdmissionRequest request;
};

absl::Status RunValidatingAdmission(const Exchange& exchange, const AdmissionRequest& request,
                                    const Object* object) {
  for (const auto& admission : exchange.options.admission) {
    KEELSON_RETURN_IF_ERROR(admission->Validate(request, object));
  }
  return absl::OkStatus();
}

// The endpoint that takes `object` as it is; or the exchange's own, if none serves the resource.
const Endpoint& EndpointFor(const Exchange& exchange, const GroupResource& resource,
                            const Object& object) {
  for (const Endpoint* endpoint : exchange.table.Equivalents(resource, "")) {
    if (endpoint->route.wire_kind().gvk == object.gvk()) return *endpoint;
  }
  return *exchange.endpoint;
}

}  // namespace

absl::Status RunMutatingAdmission(const Exchange& exchange, bool dry_run, Object& object,
                                  const Object* old) {
  const auto& chain = exchange.options.admission;
  DescribedRequest described(exchange, OperationOn(old), dry_run, old);
  AdmissionRequest& request = described.request;
  std::span<const std::shared_ptr<Admission>> done;
  request.reinvoke_earlier = [&request, &done](Object& edited) {
    AdmissionRequest again = request;
    again.reinvoke_earlier = nullptr;
    for (const auto& admission : done) KEELSON_RETURN_IF_ERROR(admission->Mutate(again, edited));
    return absl::OkStatus();
  };
  for (const auto& admission : chain) {
    KEELSON_RETURN_IF_ERROR(admission->Mutate(request, object));
    done = std::span(chain).first(done.size() + 1);
  }
  return absl::OkStatus();
}

rest::FinalCheck ValidatingAdmission(const Exchange& exchange, bool dry_run,
                                     PendingWrite* pending) {
  if (exchange.options.admission.empty()) return nullptr;
  return [&exchange, dry_run, pending](const Object* object, const Object* old) {
    // A service of one's own may answer a write with a deletion.
    const auto operation = object == nullptr ? AdmissionRequest::kDelete : OperationOn(old);
    DescribedRequest described(exchange, operation, dry_run, old);
    if (pending != nullptr) {
      // A second check is a retry.
      pending->Settle(rest::WriteOutcome::kAborted);
      described.request.on_outcome = [pending](rest::Settle settle) {
        pending->Await(std::move(settle));
      };
    }
    return RunValidatingAdmission(exchange, described.request, object);
  };
}

void AddDeletionAdmission(const Exchange& exchange, rest::DeleteOptions& options) {
  if (exchange.options.admission.empty()) return;
  const auto shown = std::make_shared<meta::v1::DeleteOptions>(options.request);
  options.before_check = [shown](const meta::v1::DeleteOptions& completed) { *shown = completed; };
  options.check = [&exchange, dry_run = options.dry_run, shown](const Object* object,
                                                                const Object* old) -> absl::Status {
    // Likewise, it may answer a deletion with a write.
    if (object != nullptr) return ValidatingAdmission(exchange, dry_run)(object, old);
    const DescribedRequest described(exchange, AdmissionRequest::kDelete, dry_run, old,
                                     shown.get());
    for (const auto& admission : exchange.options.admission) {
      KEELSON_RETURN_IF_ERROR(admission->MutateDelete(described.request));
    }
    return RunValidatingAdmission(exchange, described.request, nullptr);
  };
}

absl::Status AdmitConnection(const Exchange& exchange, Value& options) {
  const DescribedRequest described(exchange, AdmissionRequest::kConnect, false, nullptr);
  const GroupVersionKind kind = described.origin.requested().kind;
  options.Ensure("apiVersion") = kind.api_version();
  options.Ensure("kind") = kind.kind;
  for (const auto& admission : exchange.options.admission) {
    KEELSON_RETURN_IF_ERROR(admission->MutateConnect(described.request, options));
  }
  for (const auto& admission : exchange.options.admission) {
    KEELSON_RETURN_IF_ERROR(admission->ValidateConnect(described.request, options));
  }
  return absl::OkStatus();
}

void OfferAdmission(Exchange& exchange) {
  exchange.call.admit_update = [&exchange](const GroupResource& resource, const Object& object,
                                           const Object& old, bool dry_run) {
    rest::Call call = exchange.call;
    call.namespace_ = old.metadata().namespace_();
    call.name = old.metadata().name();
    if (call.namespace_ != exchange.call.namespace_) call.namespace_identity.reset();
    const ExchangeOrigin origin(exchange, EndpointFor(exchange, resource, object),
                                AdmissionRequest::kUpdate, &old, nullptr);
    return RunValidatingAdmission(
        exchange, {AdmissionRequest::kUpdate, call, resource, "", dry_run, &old, &origin}, &object);
  };
}

}  // namespace keelson::apiserver
