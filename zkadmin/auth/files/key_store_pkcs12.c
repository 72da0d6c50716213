/* PKCS12, bag by bag: PKCS12_parse knows only one password, and Java's key may have another than its store. */
#include "auth/files/key_store.h"
#include "auth/files/key_store_formats.h"

#include <openssl/pkcs12.h>

/* In all. Java writes 10,000 to 100,000 for each part; a damaged number could keep us busy for hours. */
enum { MOST_ROUNDS = 2000000 };

static bool afford(struct store_reading *reading, const ASN1_INTEGER *rounds)
{
    long count = rounds ? ASN1_INTEGER_get(rounds) : 1;
    if (count < 1 || count > MOST_ROUNDS - reading->rounds)
        return store_damaged(reading, "it asks for more than 2,000,000 rounds of hashing its password");
    reading->rounds += count;
    return true;
}

static bool afford_algorithm(struct store_reading *reading, const X509_ALGOR *algorithm)
{
    PBEPARAM *simple = NULL;
    PBE2PARAM *scheme = NULL;
    PBKDF2PARAM *derivation = NULL;
    if (OBJ_obj2nid(algorithm->algorithm) != NID_pbes2)
        simple = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBEPARAM), algorithm->parameter);
    else if ((scheme = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBE2PARAM), algorithm->parameter)) &&
             OBJ_obj2nid(scheme->keyfunc->algorithm) == NID_id_pbkdf2)
        derivation = ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(PBKDF2PARAM), scheme->keyfunc->parameter);
    bool ok = simple || derivation ? afford(reading, simple ? simple->iter : derivation->iter)
                                   : store_damaged(reading, "it is encrypted in a way that Java does not use");
    PBEPARAM_free(simple);
    PBE2PARAM_free(scheme);
    PBKDF2PARAM_free(derivation);
    return ok;
}

bool store_add_encrypted_key(struct store_reading *reading, const X509_SIG *encrypted)
{
    const X509_ALGOR *algorithm;
    X509_SIG_get0(encrypted, &algorithm, NULL);
    if (!afford_algorithm(reading, algorithm))
        return false;
    PKCS8_PRIV_KEY_INFO *info = PKCS8_decrypt(encrypted, store_key_password(reading), -1);
    reading->has_locked_key |= !info;
    bool ok = !info || store_take_key(reading, EVP_PKCS82PKEY(info));
    PKCS8_PRIV_KEY_INFO_free(info);
    return ok;
}

static bool read_bag(struct store_reading *reading, const PKCS12_SAFEBAG *bag)
{
    int kind = PKCS12_SAFEBAG_get_nid(bag);
    if (kind == NID_pkcs8ShroudedKeyBag && reading->source->with_key)
        return store_add_encrypted_key(reading, PKCS12_SAFEBAG_get0_pkcs8(bag));
    if (kind == NID_keyBag && reading->source->with_key)
        return store_take_key(reading, EVP_PKCS82PKEY(PKCS12_SAFEBAG_get0_p8inf(bag)));
    if (kind != NID_certBag)
        return true;
    X509 *certificate = PKCS12_SAFEBAG_get1_cert(bag);
    return certificate ? sk_X509_push(reading->certificates, certificate) > 0
                       : store_damaged(reading, "a certificate is damaged");
}

static bool read_safe(struct store_reading *reading, PKCS7 *safe, const char *password)
{
    bool encrypted = PKCS7_type_is_encrypted(safe);
    if (!safe->d.ptr || !(encrypted || PKCS7_type_is_data(safe)) ||
        (encrypted && !safe->d.encrypted->enc_data->enc_data))
        return store_damaged(reading, "a part of it is empty, or of an unknown kind");
    if (encrypted && !afford_algorithm(reading, safe->d.encrypted->enc_data->algorithm))
        return false;
    STACK_OF(PKCS12_SAFEBAG) *bags =
        encrypted ? PKCS12_unpack_p7encdata(safe, password, -1) : PKCS12_unpack_p7data(safe);
    bool ok = bags || store_wrong_password(reading);
    for (int i = 0; ok && i < sk_PKCS12_SAFEBAG_num(bags); i++)
        ok = read_bag(reading, sk_PKCS12_SAFEBAG_value(bags, i));
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return ok;
}

static bool check_password(struct store_reading *reading, PKCS12 *store)
{
    const ASN1_INTEGER *rounds;
    if (!reading->source->password || !PKCS12_mac_present(store))
        return true;
    PKCS12_get0_mac(NULL, NULL, NULL, &rounds, store);
    return afford(reading, rounds) &&
           (PKCS12_verify_mac(store, reading->source->password, -1) || store_wrong_password(reading));
}

bool read_pkcs12(struct store_reading *reading)
{
    const struct key_store_source *source = reading->source;
    const unsigned char *bytes = (const unsigned char *)source->content.items;
    PKCS12 *store = d2i_PKCS12(NULL, &bytes, (long)source->content.count);
    STACK_OF(PKCS7) *safes = store ? PKCS12_unpack_authsafes(store) : NULL;
    bool ok = safes ? check_password(reading, store) : store_damaged(reading, "it is not a whole PKCS12 file");
    for (int i = 0; ok && i < sk_PKCS7_num(safes); i++)
        ok = read_safe(reading, sk_PKCS7_value(safes, i), source->password ? source->password : "");
    sk_PKCS7_pop_free(safes, PKCS7_free);
    PKCS12_free(store);
    return ok;
}
