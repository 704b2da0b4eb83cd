package dev.freshet.control.http;

import dev.freshet.control.ViewRequests;
import dev.freshet.view.ViewOptions;
import dev.freshet.view.Views;
import dev.freshet.view.inspect.Previews;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/previews} */
@Component
@Endpoint(id = "previews")
@RequiredArgsConstructor
class PreviewsEndpoint {
    private final Views views;
    private final Previews previews;

    private final ViewRequests requests;

    @ReadOperation
    public Previews.Preview ofView(@Selector String view) {
        return previews.of(views.named(view));
    }

    @WriteOperation
    public Previews.Preview ofQuery(@Selector String view, ViewOptions.@Nullable Given options) {
        return requests.preview(view, OptionFields.orNothing(options).checked());
    }
}
