package dev.freshet.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.freshet.ErrorCode;
import dev.freshet.FreshetException;
import dev.freshet.Limits;
import dev.freshet.event.Event;
import dev.freshet.event.Footprint;
import dev.freshet.format.Format;
import dev.freshet.source.config.Source;
import dev.freshet.source.kafka.order.Ordering;
import dev.freshet.source.order.KafkaPlace;
import dev.freshet.source.order.Received;
import dev.freshet.source.state.ErrorPolicy;
import dev.freshet.source.state.Halt;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Makes a Kafka record into events, or into the reason why it has none. */
final class RecordDecoder {
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Unreadable(Halt halt, byte @Nullable [] record) {}

    record Decoded(
            KafkaPlace place,
            long producedAt,
            Optional<Integer> leaderEpoch,
            List<Received> events,
            @Nullable Unreadable unreadable) {}

    private final Source source;
    private final Ordering ordering;
    private final long mostBytes;
    private final Footprint footprint = new Footprint();

    /** For one poll. */
    RecordDecoder(Source source, Ordering ordering, Limits limits) {
        this.ordering = ordering;
        this.source = source;
        this.mostBytes = limits.recordSize().toBytes();
    }

    /** Returns about how much memory the events that it has decoded take. */
    long decodedBytes() {
        return footprint.bytes();
    }

    Decoded decode(ConsumerRecord<byte[], byte[]> record) {
        KafkaPlace place = new KafkaPlace(record.topic(), record.partition(), record.offset());
        try {
            List<Event> events = decodeEvents(record);
            ordering.check(events);
            events = source.shards().thin(events);
            List<Received> received = new ArrayList<>(events.size());
            for (Event event : events) {
                UUID key = null;
                if (event instanceof Event.Changes changes) {
                    changes.changes().forEach(footprint::add);
                    key = record.key() == null ? null : UUID.nameUUIDFromBytes(record.key());
                }
                received.add(new Received(event, place, record.timestamp(), key));
            }
            return new Decoded(place, record.timestamp(), record.leaderEpoch(), received, null);
        } catch (RuntimeException error) {
            if (error instanceof FreshetException own && own.code() == ErrorCode.UNAVAILABLE) {
                throw error;
            }
            return new Decoded(
                    place,
                    record.timestamp(),
                    record.leaderEpoch(),
                    List.of(),
                    new Unreadable(ErrorPolicy.toHalt(error, ErrorCode.BAD_RECORD, place, null, null), record.value()));
        }
    }

    private List<Event> decodeEvents(ConsumerRecord<byte[], byte[]> record) {
        if (record.value() == null) {
            return source.format().tombstone(new KafkaMessage(record));
        }
        if (record.value().length > mostBytes) {
            throw ErrorCode.LIMIT_EXCEEDED.error(
                    "The record has " + record.value().length + " bytes, more than freshet.limits.record-size.");
        }
        try {
            return source.format().decode(new KafkaMessage(record));
        } catch (FreshetException error) {
            throw requireNonNull(source.options().format())
                    .adviceIfOtherFormat(record.value())
                    .filter(cause -> error.code() == ErrorCode.BAD_RECORD)
                    .map(cause -> ErrorCode.BAD_RECORD.error(cause))
                    .orElse(error);
        }
    }

    private record KafkaMessage(ConsumerRecord<byte[], byte[]> record) implements Format.Message {
        @Override
        public String topic() {
            return record.topic();
        }

        @Override
        public byte @Nullable [] key() {
            return record.key();
        }

        @Override
        public byte[] value() {
            return record.value();
        }

        @Override
        public byte @Nullable [] header(String name) {
            Header header = record.headers().lastHeader(name);
            return header == null ? null : header.value();
        }
    }
}
