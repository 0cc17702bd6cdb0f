/* Unpacks a recipe. One that is accepted must pack to bytes that then stay the same. */
#include "fuzz.h"

#include <qog/recipe.h>
#include <string.h>
#include <zlib.h>

/* Frees the recipe. */
static void *pack(qog_recipe *recipe, size_t *size) {
    QOG_FUZZ_REQUIRE(qog_recipe_pack(recipe, NULL, 0, size) == QOG_OK);
    void *bytes = malloc(*size);
    QOG_FUZZ_REQUIRE(bytes && qog_recipe_pack(recipe, bytes, *size, size) == QOG_OK);
    qog_recipe_free(recipe);
    return bytes;
}

static void unpack(const uint8_t *bytes, size_t size) {
    qog_recipe *recipe;
    qog_error_set("%s", "");
    if (qog_recipe_unpack(bytes, size, &recipe) != QOG_OK) {
        QOG_FUZZ_REQUIRE(*qog_error_message());
        return;
    }
    size_t first_size, second_size;
    void *first = pack(recipe, &first_size);
    QOG_FUZZ_REQUIRE(qog_recipe_unpack(first, first_size, &recipe) == QOG_OK);
    void *second = pack(recipe, &second_size);
    QOG_FUZZ_REQUIRE(first_size == second_size && memcmp(first, second, first_size) == 0);
    free(first);
    free(second);
}

/* It mends the checksum too, or no changed input would get past the header. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    enum { CHECKSUM_AT = 16, CHECKED_AT = 24 };
    unpack(bytes, size);
    if (size < CHECKED_AT)
        return 0;
    uint8_t *mended = malloc(size);
    QOG_FUZZ_REQUIRE(mended);
    memcpy(mended, bytes, size);
    uint64_t checksum = crc32_z(0, bytes + CHECKED_AT, size - CHECKED_AT);
    memcpy(mended + CHECKSUM_AT, &checksum, sizeof checksum);
    unpack(mended, size);
    free(mended);
    return 0;
}
