// SPDX-License-Identifier: Apache-2.0
//
// Field ownership, as a request has it.
#pragma once

#include "apiserver/exchange.h"
#include "keelson/patch/apply.h"

namespace keelson::apiserver {

// Named by `fieldManager`, or else after the User-Agent. Valid as long as `exchange` is.
FieldManager ManagerOf(const Exchange& exchange);

// Records a write that is no apply. Both objects are of the service's kind.
void RecordWrite(const Exchange& exchange, const Object* current, Object& object);

// `managedFields: []` clears the entries, but only the decoder's mark tells that from leaving them
// out. Where `object` has the mark, this puts the other spelling, `[{}]`, which survives
// conversion.
void NoteClearedOwners(Object& object);

}  // namespace keelson::apiserver
