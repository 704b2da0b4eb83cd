package dev.freshet.source;

import static java.util.Objects.requireNonNull;

import dev.freshet.runtime.Liveness;
import dev.freshet.runtime.Loop;
import dev.freshet.source.config.Source;
import dev.freshet.source.parts.PerSource;
import dev.freshet.source.parts.SourceWaits;
import dev.freshet.source.parts.SourceWorker;
import dev.freshet.source.publish.Publisher;
import dev.freshet.source.state.CatalogWatches;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** One source on this replica: an instance of each {@link PerSource} class that suits it, and their threads. */
public final class RunningSource {
    private static final Supplier<List<Class<?>>> PART_CLASSES = SingletonSupplier.of(RunningSource::findPartClasses);

    public final Source source;
    private final DefaultListableBeanFactory parts;
    private final List<SourceWorker> workers = new ArrayList<>();
    private final List<Loop> loops = new ArrayList<>();

    /** Each part is made when it is first needed. */
    RunningSource(Source source, BeanFactory service) {
        this.source = source;
        this.parts = new DefaultListableBeanFactory(service);
        List<Object> given = List.of(source, source.changeOrigin(), source.schemaOrigin());
        given.forEach(value -> parts.registerSingleton(value.getClass().getName(), value));
        for (Class<?> type : PART_CLASSES.get()) {
            if (given.stream().anyMatch(type.getAnnotation(PerSource.class).value()::isInstance)) {
                RootBeanDefinition part = new RootBeanDefinition(type);
                part.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
                parts.registerBeanDefinition(type.getName(), part);
            }
        }
    }

    /** Returns the source's part of a type that every source has. */
    public <T> T part(Class<T> type) {
        return parts.getBean(type);
    }

    /** Returns the source's part of a type that only some kinds of source have. */
    <T> Optional<T> findPart(Class<T> type) {
        return Optional.ofNullable(parts.getBeanProvider(type).getIfAvailable());
    }

    /** Returns the error that one of the source's threads is retrying on this replica, if any. */
    public Optional<String> failure() {
        return workers.stream()
                .map(SourceWorker::failure)
                .filter(Objects::nonNull)
                .findFirst();
    }

    /** Starts a thread for each of the source's workers. */
    void start(Liveness liveness) {
        workers.addAll(parts.getBeansOfType(SourceWorker.class).values());
        workers.forEach(worker -> loops.add(worker.loop().start(liveness)));
    }

    /** Wakes the source's threads, after an action here or on another replica has changed its state. */
    void wake() {
        part(Publisher.class).wake();
        part(CatalogWatches.class).workSignal(source).raise();
    }

    /** Stops the threads of all of these sources together, and frees their connections. */
    static void stop(Collection<RunningSource> sources) {
        List<SourceWorker> workers =
                sources.stream().flatMap(each -> each.workers.stream()).toList();
        List<Loop> loops = sources.stream().flatMap(each -> each.loops.stream()).toList();
        sources.forEach(each -> each.part(SourceWaits.class).stop());
        workers.forEach(SourceWorker::interrupt);
        Loop.stop(loops, Duration.ofSeconds(1));
        workers.forEach(SourceWorker::close);
        Loop.stop(loops, Duration.ofSeconds(10));
        sources.forEach(each -> each.part(CatalogWatches.class).releaseLease(each.source));
    }

    /** Scans the packages under {@code source} for the classes that are marked {@link PerSource}. */
    private static List<Class<?>> findPartClasses() {
        ClassPathScanningCandidateComponentProvider scanner = new ClassPathScanningCandidateComponentProvider(false);
        scanner.addIncludeFilter(new AnnotationTypeFilter(PerSource.class));
        scanner.setResourceLoader(new DefaultResourceLoader(RunningSource.class.getClassLoader()));
        return scanner.findCandidateComponents(RunningSource.class.getPackageName()).stream()
                .<Class<?>>map(found -> ClassUtils.resolveClassName(
                        requireNonNull(found.getBeanClassName()), RunningSource.class.getClassLoader()))
                .toList();
    }
}
