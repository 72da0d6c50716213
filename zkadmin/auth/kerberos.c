#include "auth/kerberos.h"

#include "base/process.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Cyrus SASL leaves the server's name to the library, which takes settings only from files. The first file that has a
 * setting wins, so ours comes last. */
void kerberos_set_up(const struct sasl_login *login)
{
    static const char defaults[] = "[libdefaults]\ndns_canonicalize_hostname = fallback\nqualify_shortname = \"\"\n";
    static int file = -1;
    if (file >= 0)
        return;
    file = (int)syscall(SYS_memfd_create, "krb5.conf", MFD_CLOEXEC); /* glibc 2.17 has no function for it */
    bool written = file >= 0 && write(file, defaults, strlen(defaults)) == (ssize_t)strlen(defaults);
    const char *theirs = login->krb5_conf ? login->krb5_conf : getenv("KRB5_CONFIG");
    theirs = theirs ? theirs : "/etc/krb5.conf";
    struct arena *arena = arena_new();
    process_set_own_variable("KRB5_CONFIG",
                             written ? arena_printf(arena, "%s:/proc/self/fd/%d", theirs, file) : theirs);
    arena_free(arena);
}

static void fail(struct arena *arena, const struct sasl_login *login, const char *cause, struct error *err)
{
    const char *cache = login->ticket_cache ? login->ticket_cache : "the ticket cache";
    error_set(err, ERR_UNREACHABLE, "cannot get a Kerberos ticket%s from %s: %s",
              login->principal ? arena_printf(arena, " for %s", login->principal) : "",
              login->key_tab ? login->key_tab : cache, cause);
    if (login->key_tab)
        error_hint(err, "check the principal and key tab of the JAAS config with `kinit -kt KEYTAB PRINCIPAL`");
    else
        error_hint(err, "run kinit, or name a key tab in the JAAS config, which needs no kinit");
    /* Somebody may run kinit. But to try a wrong key again and again can lock the account. */
    err->may_pass = !login->key_tab;
}

static const char *status_text(struct arena *arena, OM_uint32 major, OM_uint32 minor)
{
    OM_uint32 ignored, more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    gss_display_status(&ignored, minor ? minor : major, minor ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID, &more,
                       &text);
    const char *copy = arena_strndup(arena, text.value ? text.value : "", text.length);
    gss_release_buffer(&ignored, &text);
    return copy;
}

/* GSSAPI passes over a key tab that it cannot use, and then says only that it has no credentials. */
static const char *fault_of_key_tab(struct arena *arena, const struct sasl_login *login)
{
    krb5_context context = NULL;
    krb5_keytab key_tab = NULL;
    krb5_principal principal = NULL;
    krb5_keytab_entry entry;
    krb5_error_code code = krb5_init_context(&context);
    if (!code)
        code = krb5_kt_resolve(context, login->key_tab, &key_tab);
    if (!code && login->principal)
        code = krb5_parse_name(context, login->principal, &principal);
    if (!code && principal && !(code = krb5_kt_get_entry(context, key_tab, principal, 0, 0, &entry)))
        krb5_free_keytab_entry_contents(context, &entry);
    if (!code)
        code = krb5_kt_have_content(context, key_tab);
    const char *message = krb5_get_error_message(context, code), *fault = code ? arena_strdup(arena, message) : NULL;
    krb5_free_error_message(context, message);
    krb5_free_principal(context, principal);
    if (key_tab)
        krb5_kt_close(context, key_tab);
    krb5_free_context(context);
    return fault;
}

void *kerberos_acquire(struct arena *arena, const struct sasl_login *login, const char *user, struct error *err)
{
    gss_key_value_element_desc places[2];
    gss_key_value_set_desc store = {0, places};
    if (login->key_tab) {
        places[store.count++] = (gss_key_value_element_desc){"client_keytab", login->key_tab};
        places[store.count++] = (gss_key_value_element_desc){"ccache", arena_printf(arena, "MEMORY:zkadmin-%s", user)};
    } else if (login->ticket_cache) {
        places[store.count++] = (gss_key_value_element_desc){"ccache", login->ticket_cache};
    }
    OM_uint32 major = GSS_S_COMPLETE, minor = 0, seconds_left = 0;
    gss_name_t name = GSS_C_NO_NAME;
    gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
    if (login->principal)
        major = gss_import_name(&minor, &(gss_buffer_desc){strlen(login->principal), (void *)login->principal},
                                GSS_KRB5_NT_PRINCIPAL_NAME, &name);
    if (!GSS_ERROR(major))
        major =
            gss_acquire_cred_from(&minor, name, GSS_C_INDEFINITE, &(gss_OID_set_desc){1, gss_mech_krb5}, GSS_C_INITIATE,
                                  store.count ? &store : GSS_C_NO_CRED_STORE, &credentials, NULL, &seconds_left);
    const char *cause = GSS_ERROR(major) ? status_text(arena, major, minor) : NULL;
    gss_release_name(&(OM_uint32){0}, &name);
    if (!cause && seconds_left > 0)
        return credentials;
    kerberos_release(credentials);
    const char *fault = login->key_tab ? fault_of_key_tab(arena, login) : NULL;
    fail(arena, login, fault ? fault : cause ? cause : "the ticket has expired", err);
    err->may_pass |= !cause || minor == (OM_uint32)KRB5_KDC_UNREACH;
    return NULL;
}

void kerberos_release(void *credentials)
{
    gss_cred_id_t handle = credentials;
    if (handle)
        gss_release_cred(&(OM_uint32){0}, &handle);
}
