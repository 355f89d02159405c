// A base-protocol target that never waits, so that its `b_transport` serves both kinds of call.
#pragma once

#include <tcgen05/models/module.h>

#include <tlm>

namespace tcgen05::models::detail {

class PromptTarget : public tlm::tlm_fw_transport_if<> {
public:
    using Payload = tlm::tlm_generic_payload;
    using Time = sc_core::sc_time;

    /// Completes early, as the base protocol allows, so no other phase is left to act on.
    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase, Time& delay) final {
        if (phase != tlm::BEGIN_REQ) return tlm::TLM_ACCEPTED;
        b_transport(payload, delay);
        return tlm::TLM_COMPLETED;
    }

protected:
    struct Answer {
        tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
        const char* reason = "";
    };
};

}  // namespace tcgen05::models::detail
