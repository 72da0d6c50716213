#include "kafka/kerberos.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

static void fail(struct channel *channel, OM_uint32 major, OM_uint32 minor)
{
    OM_uint32 ignored, more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more,
                       &text);
    channel_fail(channel, ANSWER_DENIED, HINT_KERBEROS, "cannot get a Kerberos ticket: %.*s", (int)text.length,
                 text.value ? (const char *)text.value : "");
    gss_release_buffer(&ignored, &text);
}

void *kerberos_acquire(struct channel *channel, const struct sasl_login *login, broker_id broker)
{
    gss_key_value_element_desc places[2];
    gss_key_value_set_desc store = {0, places};
    if (login->key_tab) {
        /* The library renews these tickets itself. A cache for each thread leaves the user's own alone. */
        places[store.count++] = (gss_key_value_element_desc){"client_keytab", login->key_tab};
        places[store.count++] =
            (gss_key_value_element_desc){"ccache", arena_printf(channel->arena, "MEMORY:zkadmin-%d", broker)};
    } else if (login->ticket_cache) {
        places[store.count++] = (gss_key_value_element_desc){"ccache", login->ticket_cache};
    }
    OM_uint32 major = GSS_S_COMPLETE, minor = 0;
    gss_name_t name = GSS_C_NO_NAME;
    gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
    if (login->principal)
        major = gss_import_name(&minor, &(gss_buffer_desc){strlen(login->principal), (void *)login->principal},
                                GSS_KRB5_NT_PRINCIPAL_NAME, &name);
    if (!GSS_ERROR(major))
        major =
            gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, &(gss_OID_set_desc){1, gss_mech_krb5}, GSS_C_INITIATE,
                                  store.count ? &store : GSS_C_NO_CRED_STORE, &credentials, NULL, NULL);
    if (GSS_ERROR(major))
        fail(channel, major, minor);
    gss_release_name(&minor, &name);
    return credentials;
}

void kerberos_release(void *credentials)
{
    gss_cred_id_t handle = credentials;
    if (handle)
        gss_release_cred(&(OM_uint32){0}, &handle);
}
