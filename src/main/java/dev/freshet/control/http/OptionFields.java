package dev.freshet.control.http;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.control.Fields;
import dev.freshet.view.ViewOptions;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.actuate.endpoint.annotation.EndpointConverter;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.converter.Converter;
import org.springframework.stereotype.Component;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Several routes take all of a view's options as fields. Their operations have one parameter for them, so {@link RequestBodies} gathers the fields
 * into one text, which this reads.
 */
@Component
@EndpointConverter
class OptionFields implements Converter<String, ViewOptions.Given> {
    /** The name of that parameter. */
    static final String PARAMETER = "options";

    private static final List<RecordComponent> OPTIONS = List.of(ViewOptions.Given.class.getRecordComponents());

    /** The fields that a parameter of an operation stands for. */
    static Stream<String> namesOf(Parameter parameter) {
        return parameter.getType() == ViewOptions.Given.class
                ? OPTIONS.stream().map(OptionFields::name)
                : Stream.of(parameter.getName());
    }

    /** Moves the options among the fields into one. */
    static void gather(Map<String, String> fields) {
        Map<String, String> options = new HashMap<>(fields);
        options.keySet().retainAll(OPTIONS.stream().map(OptionFields::name).toList());
        fields.keySet().removeAll(options.keySet());
        fields.put(PARAMETER, JsonMapper.shared().writeValueAsString(options));
    }

    /** For a request that has no body. */
    static ViewOptions.Given orNothing(ViewOptions.@Nullable Given options) {
        return requireNonNullElse(options, ViewOptions.Given.NOTHING);
    }

    @Override
    public ViewOptions.Given convert(String gathered) {
        JsonNode fields = JsonMapper.shared().readTree(gathered);
        return BeanUtils.instantiateClass(
                BeanUtils.getResolvableConstructor(ViewOptions.Given.class),
                OPTIONS.stream()
                        .map(option -> fields.has(name(option))
                                ? value(option, fields.get(name(option)).asString())
                                : null)
                        .toArray());
    }

    private static @Nullable Object value(RecordComponent option, String text) {
        try {
            return option.getType() == List.class
                    ? Fields.list(text)
                    : ApplicationConversionService.getSharedInstance().convert(text, option.getType());
        } catch (ConversionException unread) {
            throw Refusals.wrongType(name(option), option.getType(), text);
        }
    }

    /** Java lets no record have a part called notify. */
    private static String name(RecordComponent option) {
        return option.getName().replace("notifies", "notify");
    }
}
