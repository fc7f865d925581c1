# Runs a shell script for each EDI interchange. Each line that it prints is a
# message. If it fails, none of them is sent.
resources: {brokers: "localhost:9092"}
scope: burst

inputs:
  - kafka: -SRV %brokers% -TP edi -GID segments -QTY S -LSN 0 -ETP edi-failed

outputs:
  - kafka: -SRV %brokers% -TP edi-lines -TID segments
    stream: lines

exec: [sh, order-lines.sh]
timeout: 30s
