/* Turning a token into a mapping, and back. */
#include "lease.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE_BYTES = 4 << 20 };

qog_status qog_lease_prepare(qog_lease *lease, qog_server *server, qog_access access) {
    *lease = (qog_lease){.server = server, .descriptor = -1};
    QOG_TRY(qog_server_usable(server));
    return server->has_gpu && access != QOG_UNMAPPED ? qog_gpu_open(server->gpu_uuid, &lease->gpu)
                                                     : QOG_OK;
}

static qog_status map_host(qog_lease *lease, int descriptor, bool writable) {
    /* qog_sealed_map says why a read-only mapping is private. */
    void *address = mmap(NULL, lease->bytes, writable ? PROT_READ | PROT_WRITE : PROT_READ,
                         writable ? MAP_SHARED : MAP_PRIVATE, descriptor, 0);
    if (address == MAP_FAILED)
        return QOG_FAIL(errno == ENOMEM ? QOG_LIMIT : QOG_FAILED,
                        "cannot map the view: %s; release other views, or raise `ulimit -v`",
                        strerror(errno));
    lease->address = address;
    return QOG_OK;
}

static qog_status map(qog_lease *lease, qog_incoming *reply, uint32_t file, bool writable) {
    qog_sharing sharing = lease->info.sharing;
    if (sharing > QOG_SHARE_CUDA_FD || (sharing != QOG_SHARE_MEMFD && !lease->gpu))
        return QOG_MALFORMED("an unknown way of sharing memory");
    if (sharing == QOG_SHARE_CUDA_IPC)
        return qog_gpu_map_handle(lease->gpu, lease->info.ipc_handle, &lease->address);
    if (sharing == QOG_SHARE_MEMFD)
        lease->gpu = NULL;
    int descriptor;
    QOG_TRY(qog_incoming_take(reply, file, &descriptor));
    qog_status status = lease->gpu ? qog_gpu_map_file(lease->gpu, descriptor, lease->bytes,
                                                      writable, &lease->address)
                                   : map_host(lease, descriptor, writable);
    if (!lease->gpu && !writable && lease->bytes >= LARGE_BYTES)
        lease->descriptor = descriptor;
    else
        close(descriptor);
    return status;
}

static void copy_exact(uint8_t *to, size_t size, ProtobufCBinaryData from) {
    if (from.len == size)
        memcpy(to, from.data, size);
}

static const void *array_at(const qog_lease *lease, int64_t at) {
    return at < 0 ? NULL : (const char *)lease->address + at;
}

static qog_status read_token(qog_lease *lease, qog_incoming *reply, const Qog__Token *token,
                             qog_access access) {
    qog_view_info *info = &lease->info;
    lease->geometry = qog_read_geometry(&reply->heap, token->geometry);
    lease->timing = qog_read_timing(token->timing);
    lease->bytes = (size_t)token->mapped_bytes;
    *info = (qog_view_info){.id = token->view,
                            .geometry = &lease->geometry,
                            .offset = qog_read_number(token->offset),
                            .sharing = (qog_sharing)token->sharing,
                            .device = -1,
                            .built = token->built,
                            .timing = &lease->timing};
    copy_exact(info->device_uuid, sizeof info->device_uuid, token->gpu_uuid);
    copy_exact(info->ipc_handle, sizeof info->ipc_handle, token->ipc_handle);
    if (reply->heap.status != QOG_OK || access == QOG_UNMAPPED)
        return reply->heap.status;
    QOG_TRY(map(lease, reply, token->file, access == QOG_WRITABLE));
    info->device = lease->gpu ? qog_gpu_ordinal(lease->gpu) : -1;
    info->values = lease->address;
    info->h = array_at(lease, lease->geometry.h_at);
    info->row_start = array_at(lease, lease->geometry.row_start_at);
    info->column = array_at(lease, lease->geometry.column_at);
    return QOG_OK;
}

qog_status qog_lease_begin(qog_lease *lease, qog_incoming *reply, qog_access access) {
    const Qog__Token *token = ((const Qog__Reply *)reply->body)->token;
    if (!token)
        return QOG_MALFORMED("no token");
    qog_server_retain(lease->server);
    lease->id = token->lease;
    qog_status status = read_token(lease, reply, token, access);
    if (status != QOG_OK)
        qog_lease_end(lease);
    return status;
}

void qog_lease_end(qog_lease *lease) {
    if (lease->address && lease->gpu)
        qog_gpu_unmap(lease->gpu, lease->info.sharing, lease->address, lease->bytes);
    else if (lease->address)
        munmap(lease->address, lease->bytes);
    if (lease->descriptor >= 0)
        close(lease->descriptor);
    qog_server_let_go(lease->server, lease->id);
    qog_server_close(lease->server);
}
