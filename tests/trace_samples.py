"""Small traces in each format."""

import struct

from xopen import xopen

from strata.workloads import traces

# Each has these requests. The first three share a page, and the last is on another device.
# Reads of 512 bytes at 4096, 4608 and 5120, and of 64 KiB at 8192; then a write of 4 KiB at 6144,
# and a read of 4 KiB at 4096.
SAME_REQUESTS = {
    "msr": """128166372003061629,hm,0,Read,4096,512,1331
128166372003061630,hm,0,Read,4608,512,1331
128166372003061631,hm,0,Read,5120,512,1331
128166372003061632,hm,0,Read,8192,65536,1331
128166372003061633,hm,0,Write,6144,4096,1331
128166372003061634,hm,1,Read,4096,4096,1331
""",
    "spc": """0,8,512,R,0.1\n0,9,512,r,0.2\n0,10,512,R,0.3,more
0,16,65536,R,0.4\n0,12,4096,w,0.5\n1,8,4096,R,0.6
""",
    "alibaba": """7,R,4096,512,1577808000000626\n7,R,4608,512,1577808000000627
7,R,5120,512,1577808000000628\n7,R,8192,65536,1577808000000629
7,W,6144,4096,1577808000000630\n9,R,4096,4096,1577808000000631
""",
    "tencent": """1538323200,8,1,0,1576\n1538323200,9,1,0,1576\n1538323200,10,1,0,1576
1538323200,16,128,0,1576\n1538323201,12,8,1,1576\n1538323201,8,8,0,1063
""",
    "disksim": """0.000000 0 8 1 1\n0.5 0 9 1 1\n1.25 0 10 1 3
2 0 16 128 1\n3 0 12 8 a\n4 1 8 8 1
""",
    "blkparse": """  8,0    3        1     0.000000000   697  Q   R 8 + 1 [a b]
  8,0    3        2     0.000001000   697  G   R 8 + 1 [a b]
  8,0    3        3     0.000002000   697  D   R 8 + 1 [a b]
  8,0    3        4     0.000003000     0  C   R 8 + 1 [0]
  8,0    3        5     0.000004000   697  Q  RM 9 + 1 [a]
  8,0    3        6     0.000005000   697  Q  RA 10 + 1 [a]
  8,0    3        7     0.000006000   697  P   N [a]
  8,0    3        8     0.000007000   697  Q   R 16 + 128 [a]
  8,0    3        9     0.000008000   697  Q  WS 12 + 8 [a]
  8,0    3       10     0.000009000   697  Q FWS [a]
  8,0    3       11     0.000010000   697  Q   D 800 + 8 [a]
  8,16   3       12     0.000011000   697  Q   R 8 + 8 [a]
CPU3 (8,0):
 Reads Queued:           5,       69KiB\t Writes Queued:           1,        4KiB
""",
    "fio": """fio version 3 iolog\n0 /a file add\n0 /b add\n1 /a file open
2 /a file read 4096 512\n3 /a file read 4608 512\n4 /a file read 5120 512
5 /a file read 8192 65536\n6 /a file write 6144 4096\n7 /a file sync 0 0
8 /b read 4096 4096\n9 /b close
""",
    "text": """id,device,op,offset,size\n1,a,R,4096,512\n2,a,R,4608,512\n3,a,R,5120,512
4,a,R,8192,65536\n5,a,W,6144,4096\n6,b,R,4096,4096
""",
    "recording": """strata recording 1\n0 0 read 4096 512\n1 0 read 4608 512\n2 0 fault 5120 512
3 0 read 8192 65536\n4 0 write 6144 4096\n5 1 read 4096 4096\nname 0 "/a b"\nlost_events 0
""",
}


def counts(found):
    return found.requests, found.reads, found.writes, found.page_accesses, found.distinct_pages


def written(path, content):
    with xopen(path, "wb", threads=0) as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return path


def oracle_records(keys, size=4096):
    following = [[*keys[at + 1 :], key].index(key) + at + 1 for at, key in enumerate(keys)]
    records = (
        (9, k, size, n if k in keys[n:] else -1) for k, n in zip(keys, following, strict=True)
    )
    return b"".join(struct.pack("<IQIq", *record) for record in records)


def keys(path, name="keys", **options):
    return traces.load(path, name, **options)[1].first.tolist()
